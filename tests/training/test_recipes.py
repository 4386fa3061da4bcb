import json
from dataclasses import fields
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from samples import clean, save

from hazecli import UsageError
from hazecli.training.plan import TrainingOptions, plan_runs
from hazecli.training.recipe import Recipe, Source
from hazecli.training.recipe_files import load_chain, load_recipe, presets

SMALL = """architecture = "mkoie-published"
batch = 3
crop = 32
steps = 2
loss = {reconstruction = 1}
config = {widths = [8, 8, 16], node_width = 16, encoder_layers = 1, decoder_layers = 1}
"""
POLAR = 'architecture = "polar-two-stage"\nsteps = 1\nloss = {s0 = 1}\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SMALL + 'chained = "false"', "chained must be true or false, not 'false'"),
        (SMALL + 'learning_rate = "1e-4"', "learning_rate must be a number, not '1e-4'"),
        (SMALL + "learning_rate = -1", "learning_rate must be above 0"),
        (SMALL.replace("32", "32.0"), "crop must be a whole number, not 32.0"),
        (SMALL.replace("steps = 2", "steps = true"), "steps must be a whole number, not True"),
        (SMALL.replace("n = 1", 'n = "1"'), "loss must be a table with a number in each place"),
        (SMALL + "sed = 1", "sed is an unknown key; did you mean seed?"),
        (SMALL.replace("node_width", "nodewidth"), "nodewidth"),
        (SMALL.replace("mkoie-published", "unet"), "architecture is one of"),
        (SMALL + '[[sources]]\nkind = "clean"', "sources.folder is missing"),
        (SMALL + '[[sources]]\nkind = "clean"\nfolder = "a"\nshare = "1"', "sources.share must be a number"),
        (SMALL + 'sources = ["a"]', "sources must be a table"),
        (SMALL + "chain = 1", "[[chain]]"),
        (SMALL + "batch = 4", "Cannot overwrite"),
        (POLAR + "config = {enhance_width = [8]}", "did you mean enhance_widths?"),
        (POLAR + "config = {enhance_widths = [8.5]}", "must be a list with a whole number in each place"),
    ],
)
def test_a_wrong_recipe_gets_one_line(cli, text, message):
    Path("wrong.toml").write_text(text)
    (line,) = cli("train", "--recipe", "wrong.toml", "--clean", ".", status=2).err.splitlines()
    assert line.startswith("Error: recipe wrong.toml: ")
    assert message in line


@pytest.mark.parametrize("key", [field.name for field in fields(Recipe)])
def test_no_key_takes_a_date(key, tmp_path):
    lines = [line for line in SMALL.splitlines() if not line.startswith(key)]
    (tmp_path / "wrong.toml").write_text("\n".join([*lines, f"{key} = 2020-01-01"]))
    with pytest.raises(UsageError, match=f"{key} must be"):
        load_recipe(str(tmp_path / "wrong.toml"))


@pytest.mark.parametrize("name", presets())
def test_every_step_of_every_preset_is_valid(name):
    assert {step.pipeline for step in load_chain(name)} == {load_recipe(name).pipeline}


def test_only_unpaired_photos_may_need_no_task():
    assert Source("hazy", "fog", "id") == Source("unpaired", "fog", "id")
    assert Source("unpaired", "good", "none").task == "none"
    with pytest.raises(UsageError, match="not 'none'"):
        Source("pairs", "good", "none")


def test_the_options_give_the_sources(cli, monkeypatch):
    def stop(recipe, *_):
        raise UsageError(str([(source.kind, source.task, source.folder) for source in recipe.sources]))

    monkeypatch.setattr("hazecli.training.run.train", stop)
    said = cli("train", "--unpaired", "dehaze=fog", "--unpaired", "none=good", "--pairs", "a=b", status=2).err
    assert "[('pairs', None, 'a=b'), ('unpaired', 'id', 'fog'), ('unpaired', 'none', 'good')]" in said


def test_fine_tuning_takes_a_fifth_of_the_rate_unless_one_is_given(tmp_path):
    for changes, rate in (({}, load_recipe("photo").learning_rate / 5), ({"learning_rate": 0.5}, 0.5)):
        ((recipe, _, _),) = plan_runs(TrainingOptions(start="default", changes=changes), tmp_path)
        assert recipe.learning_rate == pytest.approx(rate)


def test_each_step_of_a_chain_goes_on_from_the_one_before(cli, monkeypatch):
    monkeypatch.setattr("hazecli.training.export.to_onnx", lambda *_: b"")
    save("clean/a.png", clean())
    deeper = SMALL.splitlines()[-1].replace("decoder_layers = 1", "decoder_layers = 2")
    steps = f"[[chain]]\nseed = 1\n[[chain]]\nsteps = 1\nlearning_rate = 1e-9\n{deeper}"
    Path("chain.toml").write_text(SMALL + steps)
    command = ("train", "--recipe", "chain.toml", "--clean", "clean", "--chain")
    lines = [line for line in cli(*command).err.splitlines() if "validation" in line]
    assert [line.split(",")[0].split(";")[0] for line in lines] == ["step 2", "at the start", "step 1"]
    first, last = (load_file(f"trained/{step}/model/weights.safetensors") for step in ("step-1", "."))
    assert len(last) > len(first)
    torch.testing.assert_close({name: last[name] for name in first}, first)
    training = json.loads(Path("trained/model/record.json").read_text())["training"]
    assert (training["steps"], training["fine_tuned_from"]["steps"]) == (1, 2)
    assert "validation" not in cli(*command).err
