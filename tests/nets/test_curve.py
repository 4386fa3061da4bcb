"""What the bundled photo model guarantees by construction, whatever its weights."""

import torch

from hazecli.nets.photo.curve import MAPS, apply_maps, bounded, protect_highlights
from hazecli.nets.photo.statistics import area_ceiling, colourfulness, without_small_lights


def random(*shape):
    return torch.rand(shape, generator=torch.Generator().manual_seed(sum(shape)))


def test_no_maps_burn_a_highlight():
    image = random(8, 3, 32, 32)
    unprotected = apply_maps(image, bounded(6 * random(8, MAPS, 32, 32) - 3, random(8, 1, 32, 32)))
    protected = protect_highlights(image, unprotected)
    assert unprotected.max() > 3
    assert protected[image < 0.985].max() < 0.985
    assert torch.equal(protected[unprotected < 0.87], unprotected[unprotected < 0.87])
    assert torch.equal(protect_highlights(image, image), image)


def test_protected_highlights_keep_their_order():
    ramp = torch.linspace(0, 1, 200)
    assert (protect_highlights(ramp, 3 * ramp).diff() > 0).all()
    assert protect_highlights(ramp, 3 * ramp)[-1] == 1


def test_no_maps_colour_a_grey_picture():
    grey = random(4, 1, 16, 16).expand(-1, 3, -1, -1)
    restored = apply_maps(grey, bounded(random(4, MAPS, 16, 16) - 0.5, grey[:, :1], colourfulness(grey)))
    assert restored.std(1).max() < 1e-3
    assert colourfulness(grey * torch.tensor([1.02, 1, 0.98])[:, None, None]).min() == 1


def test_the_network_does_not_see_a_small_lamp_but_sees_a_window():
    room = 0.08 + 0.02 * random(1, 3, 128, 128)
    lamp, window = room.clone(), room.clone()
    lamp[..., 30:36, 50:56] = window[..., 30:60, 50:80] = 1
    assert (without_small_lights(lamp, area_ceiling(lamp)) - room).abs().max() < 0.02
    torch.testing.assert_close(without_small_lights(window, area_ceiling(window)), window)
