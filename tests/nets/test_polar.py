import math
from functools import partial

import numpy as np
import pytest
import torch
from samples import malus, mosaic_of

from hazecli.nets.polar.attention import MSFEM, RAM
from hazecli.nets.polar.dehaze import DehazingModule
from hazecli.nets.polar.enhance import EnhancementModule
from hazecli.nets.polar.fog_maps import GUIDE_SCALE, guided_maps, remove_fog
from hazecli.nets.polar.lean_enhance import LeanEnhancement
from hazecli.nets.polar.normalized import rotated
from hazecli.nets.polar.published import PublishedDehazing
from hazecli.nets.polar.smooth_dehaze import Refiner, SmoothDehazing


def rams(module):
    return sum(isinstance(part, RAM) for part in module.modules())


def test_the_paper_s_counts_of_rams():
    ours, published = DehazingModule((8, 8)), PublishedDehazing((8, 8))
    parts = (ours.pfem, ours.mrm.aop, ours.mrm.intensity, ours.mrm.dolp, published.pfem, *published.mrm)
    assert [rams(part) for part in parts] == [3] * 8
    assert MSFEM((8, 16, 24), False)(torch.rand(1, 8, 16, 24)).shape == (1, 8, 16, 24)


@pytest.mark.parametrize("kind", [EnhancementModule, partial(EnhancementModule, ranks=(3, 4, 4)), LeanEnhancement])
def test_untrained_stage_1_gives_the_stokes_vector_of_even_light(kind):
    mosaic = torch.tensor(mosaic_of(malus(np.full((32, 32), 0.4), 0.5, 30)), dtype=torch.float32)[None, None]
    stage = kind((8, 8, 8))
    if isinstance(stage, EnhancementModule):
        stage.output.bias.data.zero_()
    stokes = stage(mosaic, torch.tensor([[0.2, 0.0]]))[0, :, 16, 16]
    torch.testing.assert_close(stokes, torch.tensor([0.4, 0.1, 0.2 * math.sin(math.pi / 3)]))


def test_stage_1_without_the_gate_has_the_head_and_output_of_version_0_1_at_any_depth():
    for scales in range(1, 5):
        stage = EnhancementModule((8,) * scales)
        assert (stage.head.weight.shape, stage.output.weight.shape) == ((8, 19, 3, 3), (16, 43, 1, 1))
        assert stage(torch.rand(1, 1, 32, 32), torch.tensor([[0.5, 0.01]])).shape == (1, 3, 32, 32)


def test_the_airlight_gate_keeps_s1_even_across_an_edge_of_s0():
    s0 = np.where(np.arange(128) < 64, 0.4, 0.6) * np.ones((64, 1))
    mosaic = torch.tensor(mosaic_of(malus(s0, 0.1 / s0, 0)), dtype=torch.float32)[None, None]
    stage, errors = EnhancementModule((8, 8, 8, 8), airlight_gate=True), []
    for gate in (0, 1):
        stage.output.bias.data = torch.tensor([0.0] * 16 + [9, gate])  # the widest smoothing
        errors.append((stage(mosaic, torch.tensor([[0.25, 0.0]]))[0, 1, 32, [58, 69]] - 0.1).abs().max())
    assert errors[1] < 0.3 * errors[0]


@pytest.mark.parametrize("kind", [DehazingModule, SmoothDehazing, partial(SmoothDehazing, refining=True)])
def test_stage_2_follows_the_exposure_and_the_camera_s_roll(kind):
    torch.manual_seed(0)
    net, direction = kind((8, 8, 8)), torch.tensor([0.6, 0.8])[None, :, None, None]
    if getattr(net, "refiner", None):
        torch.nn.init.normal_(net.refiner.output.weight, std=0.1)
    copy = torch.rand(1, 3, 64, 64) * torch.tensor([1, 0.2, 0.1])[:, None, None]
    (maps, fog), (other, other_fog) = (
        net(copy),
        net(0.01 * torch.cat([copy[:, :1], rotated(copy[:, 1:], direction)], 1)),
    )
    expected = torch.cat([0.01 * maps[:, :1], 0.01 * rotated(maps[:, 1:3], direction), maps[:, 3:]], 1)
    torch.testing.assert_close((other, other_fog), (expected, fog), rtol=1e-3, atol=1e-6)


def test_an_untrained_refiner_changes_nothing():
    plain, refined, copy = SmoothDehazing((8, 8, 8)), SmoothDehazing((8, 8, 8), True), torch.rand(2, 3, 64, 64)
    assert not refined.load_state_dict(plain.state_dict(), strict=False).unexpected_keys
    torch.testing.assert_close(refined(copy), plain(copy))


def test_the_refiner_can_carry_the_airlight_across_a_polarized_object():
    refiner, veil, trust = Refiner(4), torch.full((1, 1, 16, 16), 0.5), torch.full((1, 1, 16, 16), 3.0)
    polarized = torch.cat([0.2 * veil, 0 * veil], 1)
    polarized[:, 1, 6:10, 6:10], trust[..., 6:10, 6:10] = 0.3, -3
    refiner.output.bias.data[2:4] = 1 / 0.3  # the whole of the narrowest pool's guess
    first = veil, polarized, torch.ones(1, 2, 16, 16)
    _, airlight, _ = refiner(torch.zeros(1, 4, 16, 16), torch.ones(1, 1, 128, 128), polarized, trust, first)
    torch.testing.assert_close(airlight, torch.cat([0.2 * veil, 0 * veil], 1), atol=1e-3, rtol=0)


def test_upsampled_fog_ends_at_the_outline_of_a_near_object():
    near = (torch.arange(12 * GUIDE_SCALE) < 5.4 * GUIDE_SCALE).expand(1, 1, 12 * GUIDE_SCALE, -1)
    airlight = torch.tensor([1, 0.2, -0.1])[:, None, None] * torch.where(near, 0.1, 0.7)
    transmission = torch.where(near, 0.9, 0.3).expand(1, 2, -1, -1)
    guide = airlight + torch.tensor([0.3, 0, 0])[:, None, None] * transmission[:, :1]
    coarse = [torch.nn.functional.avg_pool2d(x, GUIDE_SCALE) for x in (airlight, transmission)]
    maps = guided_maps(torch.cat([coarse[0], 1 / coarse[1]], 1), guide)
    torch.testing.assert_close(maps, torch.cat([airlight, 1 / transmission], 1), atol=0.01, rtol=0.01)


def test_the_published_stage_2_gives_physical_light_at_any_exposure():
    stage, stokes = PublishedDehazing((8, 8)), torch.rand(1, 3, 16, 24) * torch.tensor([1, 0.2, 0.1])[:, None, None]
    result = stage(stokes, torch.tensor([[0.25, 0.0]]))
    assert (result[:, 1:].norm(dim=1) <= result[:, 0]).all()
    torch.testing.assert_close(stage(0.01 * stokes, torch.tensor([[0.0025, 0.0]])), 0.01 * result)


def test_the_right_maps_remove_fog():
    scene, airlight, t = torch.tensor([1.0, 0.2, -0.1]), torch.tensor([0.3, 0.05, 0.02]), 0.5
    foggy = scene * torch.tensor([t, t**1.3, t**1.3]) + airlight
    maps = torch.cat([airlight, torch.tensor([1 / t, t**-1.3])])
    torch.testing.assert_close(
        remove_fog(foggy[None, :, None, None], maps[None, :, None, None]).flatten(), scene, atol=2e-3, rtol=0
    )
