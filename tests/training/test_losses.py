import math
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import torch

import hazecli
from hazecli.training.optimizers import SCHEDULES, orthogonalized
from hazecli.training.photo import losses, pretrained
from hazecli.training.polar.losses import gradient_loss, intensity_loss, polarization_losses
from hazecli.training.recipe_files import load_recipe

CURVE = torch.tensor([0.5, 1.0])[None, :, None, None]


def light(dolp, degrees, s0=1.0):
    doubled = math.radians(2 * degrees)
    return s0 * torch.tensor([1, dolp * math.cos(doubled), dolp * math.sin(doubled)])[None, :, None, None].expand(
        1, 3, 4, 4
    )


def test_reconstruction_is_equation_9():
    assert losses.reconstruction(torch.tensor([0.0, -0.2])) == pytest.approx(0.5 * 0.1 + 0.25 * (1e-3 + 0.040001**0.5))


def test_any_of_several_right_choices_will_do():
    logits = torch.tensor([[2.0, 0, -1, 1]]).expand(3, -1)
    right = torch.tensor([[0, 1, 0, 0], [1, 0, 0, 1], [1, 1, 1, 1]]).bool()
    one, two, every = losses.wrong_choice(logits, right)
    assert one == pytest.approx(torch.nn.functional.cross_entropy(logits[0], torch.tensor(1), label_smoothing=0.02))
    assert two == pytest.approx(
        -0.98 * logits[0].softmax(0)[[0, 3]].sum().log() - 0.02 * logits[0].log_softmax(0).mean()
    )
    assert every == 0


def test_a_download_works_with_a_timeout_of_years(monkeypatch):
    class EmptyHub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), EmptyHub) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        from_mirror = partial(pretrained.hf_hub_download, endpoint=f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(pretrained, "hf_hub_download", from_mirror)
        monkeypatch.setattr(pretrained.constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
        with pytest.raises(hazecli.UsageError, match="the test needs nobody/nothing from huggingface"):
            pretrained.hub_weights("nobody/nothing", "the test")


def test_perceptual_loss_has_pretrained_features():
    try:
        first = losses.vgg_weights(torch.device("cpu"))["features.0.weight"]
    except hazecli.UsageError:
        pytest.skip("VGG-16 cannot be downloaded")
    assert (
        torch.corrcoef(torch.stack([first[..., 0, 0].flatten(), first[..., 0, 1].flatten()]))[0, 1] > 0.3
    )  # 0 if random
    image, other = torch.rand(2, 1, 3, 32, 32, generator=torch.Generator().manual_seed(0))
    assert [f.shape[1:3] for f in losses.vgg_features(image)] == [(64, 32), (128, 16), (256, 8)]
    assert (
        0 == losses.perceptual(image, image) < losses.perceptual(image * 0.9, image) < losses.perceptual(other, image)
    )


def test_the_papers_schedules_and_weights():
    photo, polar = load_recipe("photo-paper"), load_recipe("polar-paper")
    rates = [photo.learning_rate * SCHEDULES[photo.schedule](epoch / photo.epochs) for epoch in (59, 60, 120, 180)]
    assert rates == pytest.approx([1e-3, 1e-4, 1e-5, 1e-6])
    assert photo.loss == {"reconstruction": 0.8, "perceptual": 0.2}
    assert [polar.learning_rate * SCHEDULES[polar.schedule](done) for done in (0, 0.5, 1)] == pytest.approx(
        [1e-4, 5e-5, 0]
    )
    assert polar.loss["gradient"] == 10


def test_aop_is_compared_on_the_circle_and_only_where_polarized():
    terms = polarization_losses(light(0.4, 179), light(0.5, 2), CURVE)
    assert (math.degrees(terms["aop"]), terms["dolp"]) == pytest.approx((3, 0.1), abs=0.01)
    assert polarization_losses(light(0.01, 90), light(0.01, 0), CURVE)["aop"] == 0


def test_intensity_loss_sums_the_four_angles():
    assert intensity_loss(light(0, 0, 1.2), light(0, 0), CURVE) == pytest.approx(4 * 0.1)


def test_gradient_loss_ignores_an_offset():
    stepped = light(0.2, 0) * torch.tensor([1, 1, 0.5, 0.5])
    assert gradient_loss(light(0.3, 0, 0.5), light(0.2, 0), CURVE) == 0 < gradient_loss(stepped, light(0.2, 0), CURVE)


def test_muon_evens_out_singular_values():
    values = torch.linalg.svdvals(orthogonalized(torch.randn(1, 40, 16, generator=torch.Generator().manual_seed(0))))
    assert 0.6 < values.min() <= values.max() < 1.3


def test_log_error_counts_a_decibel_alike_on_every_photo():
    def loss(*deviations):
        return losses.log_error(torch.tensor(deviations)[:, None, None, None].expand(-1, 3, 2, 2)).item()

    assert loss(0.0) == 0
    assert loss(0.4, 0.8) - loss(0.2, 0.8) == pytest.approx(math.log(2) / 2, abs=0.005)
    assert loss(0.2, 0.8) == pytest.approx(loss(0.4, 0.4), abs=0.005)


def test_a_small_polarized_object_counts_nearly_as_much_as_a_large_one():
    def loss(small, large):
        truth = torch.cat([light(0.5, 0), light(0.5, 0)])
        truth[0, 1:, 1:] = 0
        return polarization_losses(torch.cat([light(0.5, small), light(0.5, large)]), truth, CURVE)["aop"]

    assert 0.7 < loss(10, 0) / loss(0, 10) < 1
