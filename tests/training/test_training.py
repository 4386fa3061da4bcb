import json
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from safetensors.torch import load_file
from samples import clean, codes, dark, hazy, load, malus, mosaic_of, psnr, save, scene_s0, with_shot_noise

import hazecli
from hazecli.nets.registry import build
from hazecli.runtime.records import find_model
from hazecli.runtime.torch_engine import load_network
from hazecli.training.checkpoint import State, read_header
from hazecli.training.folders import split
from hazecli.training.loop import run_loop
from hazecli.training.recipe import Recipe, Source
from hazecli.training.recipe_files import load_recipe
from hazecli.training.trainer import trainer_for

TINY = {"size": 32, "widths": [16, 16, 16], "node_width": 16, "encoder_layers": 1, "decoder_layers": 1}


class KilledError(Exception):
    pass


@pytest.fixture
def photos(tmp_path):
    for name in ("astronaut", "chelsea", "coffee"):
        save(tmp_path / f"clean/{name}.png", clean(name=name))
    return Source("clean", str(tmp_path / "clean"))


def run(recipe, checkpoint, tell=lambda _: None, seconds=np.inf, workers=0):
    torch.manual_seed(0)
    trainer = trainer_for(recipe)
    state = State(trainer.new_network(), recipe)
    if checkpoint.exists():
        state.load(checkpoint)
    run_loop(state, trainer, checkpoint, seconds, workers, tell)
    return state


def test_a_killed_run_resumes_to_the_same_weights(photos, tmp_path):
    recipe = replace(load_recipe("photo"), config=TINY, sources=(photos,), batch=3, crop=32, steps=6, validate_every=2)

    def kill(update):
        if update.progress.step == 4:
            raise KilledError

    run(recipe, tmp_path / "whole")
    with pytest.raises(KilledError):
        run(recipe, tmp_path / "resumed", kill)
    assert read_header(tmp_path / "resumed")["progress"]["step"] == 4
    run(recipe, tmp_path / "resumed", workers=1)
    torch.testing.assert_close(load_file(tmp_path / "resumed"), load_file(tmp_path / "whole"))


@pytest.mark.parametrize(("preset", "changes"), [("photo", {"config": TINY}), ("polar", {})])
def test_bfloat16_gives_nearly_the_same_step(photos, tmp_path, preset, changes):
    recipe = replace(load_recipe(preset), sources=(photos,), batch=3, crop=32, steps=2, validate_every=1, **changes)
    losses = []
    for coarse in (False, True):
        run(replace(recipe, bfloat16=coarse), tmp_path / str(coarse), lambda update: losses.append(update.loss))
    assert losses[:2] != losses[2:] == pytest.approx(losses[:2], rel=0.02)


def test_a_time_limit_ends_the_run_with_a_validation(photos, tmp_path):
    recipe = replace(load_recipe("photo"), config=TINY, sources=(photos,), batch=3, crop=32)
    progress = run(recipe, tmp_path / "checkpoint", seconds=1e-6).progress
    assert (progress.step, progress.done) == (1, 1)
    assert "llie_psnr" in progress.best_scores


def test_the_paper_s_polar_recipe_trains_both_stages_in_a_chain(photos, tmp_path):
    recipe = replace(load_recipe("polar-paper"), sources=(photos,), crop=32, steps=2)
    state = run(recipe, tmp_path / "checkpoint")
    assert state.network.enhancement.head.weight.grad.any()
    assert state.network.dehazing.mrm[0][0].weight.grad.any()


def test_a_recipe_without_stage_1_s_losses_trains_only_stage_2(photos, tmp_path):
    recipe = replace(load_recipe("polar"), sources=(photos,), loss={"s0": 1.0}, chained=True, batch=4, steps=2)
    torch.manual_seed(0)
    before, after = build(recipe.architecture, recipe.config), run(recipe, tmp_path / "checkpoint").network
    torch.testing.assert_close(after.enhancement.state_dict(), before.enhancement.state_dict(), atol=0, rtol=0)
    assert not torch.equal(after.dehazing.stem.weight, before.dehazing.stem.weight)


def test_caution_lowers_the_logit_of_fog_in_use_and_not_in_training():
    recipe = load_recipe("polar")
    stage = build(recipe.architecture, recipe.config | {"fog_caution": 3.0}).dehazing
    thumbnail = torch.rand(2, 3, 96, 96, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(stage(thumbnail)[1], stage.estimate(thumbnail).logit - 3)


def test_validation_is_kept_out_of_training():
    for count in (2, 15, 200, 2000):
        training, validation = (set(split(range(count), part)) for part in (False, True))
        assert validation and not training & validation and len(training | validation) == count


def test_fine_tuning_learns_the_user_s_pairs_and_exports_a_model(cli):
    photo = clean()
    tinted = (photo * [0.6, 0.8, 1.0]).astype(np.uint8)
    for name in "ab":
        save(f"pairs/input/{name}.png", dark(photo))
        save(f"pairs/target/{name}.png", tinted)
    command = ("train", "--pairs", "lowlight=pairs", "--from", "default", "--steps", 20, "--batch", 2)
    assert "llie_psnr" in cli(*command).err
    cli("enhance", "pairs/input/a.png", "--task", "llie", "--model", "trained/model/tone.onnx")
    assert psnr(load("enhanced/a.png"), tinted) > psnr(hazecli.enhance(dark(photo), "llie"), tinted) + 3
    record = json.loads(Path("trained/model/record.json").read_text())
    assert record["training"]["steps"] == 20
    assert record["training"]["fine_tuned_from"]["data"]
    assert "other seed" in cli(*command, "--seed", 5, status=2).err
    assert "exists and did not come" in cli("enhance", "pairs/input/a.png", "--task", "llie", status=1).err


def test_a_run_goes_on_after_its_preset_and_the_default_model_have_changed(cli, photos):
    earlier = replace(load_recipe("photo"), config=TINY, sources=(replace(photos, folder="clean"),), batch=3, crop=32)
    state = run(replace(earlier, steps=2), Path("trained/checkpoint.safetensors"))
    state.progress.best_scores = {"id_psnr": 99.0}  # from an easier simulator
    state.save(Path("trained/checkpoint.safetensors"))
    cli("train", "--data", ".", "--from", "default", "--steps", 4)
    record = json.loads(Path("trained/model/record.json").read_text())
    assert (record["config"], record["training"]["steps"], record["training"]["recipe"]["batch"]) == (TINY, 4, 3)
    assert record["scores"]["validation"]["id_psnr"] < 41
    assert "fine_tuned_from" not in record["training"]


def test_a_new_model_takes_the_published_mobilenet_and_leaves_it_frozen(photos, tmp_path):
    recipe = replace(load_recipe("photo"), config=TINY | {"recognizing": True}, sources=(photos,), batch=3, steps=3)
    try:
        recognizer = run(recipe, tmp_path / "checkpoint").network.tone.recognizer
    except hazecli.UsageError as error:
        pytest.skip(str(error))
    bundled = load_network(find_model("default", "photo")).tone.recognizer
    torch.testing.assert_close(recognizer.mobilenet.state_dict(), bundled.mobilenet.state_dict(), atol=0, rtol=0)
    assert all(layer.weight.any() for layer in recognizer.projections)


@pytest.mark.parametrize(
    ("architecture", "config", "fingerprint"),
    [
        ("mkoie-bundled", {"widths": [32, 48, 96], "encoder_layers": 2, "decoder_layers": 1}, 2611674497),
        ("polar-two-stage", {"size": 128, "enhance_widths": [16, 32, 48], "dehaze_widths": [32, 48, 64]}, 1308854757),
        (
            "mkoie-bundled",
            {"widths": [32, 48, 96], "encoder_layers": 2, "decoder_layers": 1, "recognizing": True},
            3498752718,
        ),
        (
            "polar-two-stage",
            {"size": 128, "enhance_widths": [16, 32, 64, 64], "dehaze_widths": [32, 48, 64], "airlight_gate": True},
            2258639765,
        ),
    ],
)
def test_the_models_of_earlier_versions_keep_the_names_and_shapes_of_their_weights(architecture, config, fingerprint):
    shapes = sorted((name, *weight.shape) for name, weight in build(architecture, config).state_dict().items())
    assert zlib.crc32(repr(shapes).encode()) == fingerprint


def test_stage_1_is_tuned_on_bursts(cli):
    truth = mosaic_of(malus(0.2 * scene_s0(), 0.3, 0))
    for n in range(4):
        save(f"bursts/desk/{n}.tif", codes(with_shot_noise(truth, 20, n)))
    cli("simulate", "bursts", "--task", "bursts", "--count", 2)
    cli("train", "--recipe", "polar", "--pairs", "simulated", "--from", "default", "--steps", 3, "--batch", 2)
    tuned, bundled = (
        hazecli.restore_polar(load("bursts/desk/0.tif"), model=model).s0 for model in ("trained/model", "default")
    )
    assert 30 < psnr(tuned, bundled, 0.2) < 100


def test_the_published_layout_trains_runs_and_refuses_a_large_photo(cli, photos):
    Path("small.toml").write_text(
        'architecture = "mkoie-published"\nbatch = 3\ncrop = 32\nsteps = 2\nloss = {reconstruction = 1}\n'
        "config = {widths = [8, 8, 16], node_width = 16, encoder_layers = 1, decoder_layers = 1}"
    )
    cli("train", "--recipe", "small.toml", "--clean", "clean", "--no-mrfe")
    photo = hazy(clean(75, 50))
    for image in (photo, photo[:1, :1]):
        onnx, eager = (
            hazecli.enhance(image / 255, "nhie", model="trained/model", backend=b) for b in ("onnx", "torch")
        )
        np.testing.assert_allclose(onnx, eager, atol=1e-4)
        assert not np.allclose(onnx, image / 255, atol=1e-4)
    cli("export", "one.onnx", "--task", "nhie", "--size", "75x50", "--model", "trained/model")
    exported = onnxruntime.InferenceSession("one.onnx").run(None, {"image": photo[None]})[0][0]
    assert psnr(exported, hazecli.enhance(photo, "nhie", model="trained/model")) > psnr(exported, photo) + 10
    with pytest.raises(hazecli.HazeError, match=r"67\.2 GB"):
        hazecli.enhance(np.zeros((1080, 1920, 3), np.uint8), "id", model="trained/model")


def test_wrong_calls(cli, photos):
    save("pairs/input/a.png", clean())
    save("pairs/target/b.png", clean())
    assert "nothing to train on" in cli("train", status=2).err
    assert "which task" in cli("train", "--pairs", "pairs", status=2).err
    assert "no file of that name" in cli("train", "--pairs", "id=pairs", status=2).err
    assert "presets" in cli("train", "--recipe", "nonsense", status=2).err
    Path("clean/coffee.png").write_text("broken")
    assert "coffee.png: its content" in cli("train", "--clean", "clean", "--steps", 1, status=1).err
    with pytest.raises(hazecli.UsageError, match="multiple of 16"):
        Recipe("mkoie-bundled", crop=50)
