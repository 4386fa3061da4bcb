"""What each network declares about its graphs is true."""

import pytest
import torch

from hazecli.nets.registry import build
from hazecli.runtime.records import find_model
from hazecli.runtime.torch_engine import load_network
from hazecli.training.recipe_files import load_recipe, presets


def reach(graph):
    """How many pixels beyond its aligned edges a strip depends on, found by its gradient."""
    image, *others = graph.example.values()
    start = 2 * graph.margin + graph.multiple
    wide = 0.3 + 0.2 * torch.rand(*image.shape[:2], 2 * graph.multiple, 2 * start + graph.multiple)
    wide = wide.double().requires_grad_()
    graph.function(wide, *(0.1 * x.double() for x in others))[..., start : start + graph.multiple].sum().backward()
    used = wide.grad.abs().sum((0, 1, 2)).nonzero()
    return max(start - used.min(), used.max() + 1 - start - graph.multiple)


@pytest.mark.parametrize("preset", presets())
def test_a_margin_covers_what_a_tile_depends_on_and_little_more(preset):
    torch.manual_seed(0)
    recipe = load_recipe(preset)
    config = dict(recipe.config)
    config.pop("enhance_margin", None)  # which holds for trained weights only: see test_tiled_equals_whole
    network = build(recipe.architecture, config).double().eval()
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.1)
    for graph in network.graphs().values():
        if graph.margin or graph.may_halve:
            assert graph.margin - 2 * max(graph.multiple, 8) < reach(graph) <= graph.margin


@pytest.mark.parametrize("pipeline", ["photo", "polar"])
def test_the_bundled_record_says_what_its_network_declares(pipeline):
    model = find_model("default", pipeline)
    declared = load_network(model).description()
    assert {name: vars(spec) for name, spec in model.record.graphs.items()} == declared
