import onnx
import pytest
import torch
import torch.nn.functional as F

from hazecli.nets.layers import conv3x3
from hazecli.nets.photo.denoiser import CELL_PLANES, Denoiser
from hazecli.nets.photo.networks import BundledMKoIE
from hazecli.training.export import to_onnx


@pytest.mark.parametrize("rank", [1, 3, 8])
def test_a_factored_convolution_is_the_3x3_one_of_its_factors_product_up_to_the_edges(rank):
    torch.manual_seed(rank)
    factored, x = conv3x3(5, 7, rank), torch.randn(2, 5, 9, 6)
    down, across = factored
    kernel = torch.einsum("riy,orx->oiyx", down.weight[..., 0], across.weight[:, :, 0])
    torch.testing.assert_close(factored(x), F.conv2d(x, kernel, across.bias, padding=1))


@pytest.mark.parametrize("ranks", [None, (4, 4)])
def test_each_pixel_s_correction_returns_to_that_pixel(ranks):
    torch.manual_seed(0)
    denoiser, image, statistics = Denoiser((8, 8, 8), ranks), torch.rand(2, 3, 16, 24), torch.rand(2, 9)
    denoiser.synthesis.bias.data.zero_()
    torch.testing.assert_close(denoiser(image, statistics), image)
    denoiser.skip.weight.data = -4 * torch.eye(CELL_PLANES)[:, :, None, None]  # takes away all but the mean colour
    torch.testing.assert_close(denoiser(image, statistics), statistics[:, :3, None, None].expand_as(image))


def test_the_exported_graph_shows_that_an_enlarged_level_has_the_size_of_the_finer_one():
    """Only then does ONNX Runtime add them within a convolution."""
    network = BundledMKoIE(denoiser_widths=(8, 8, 8), denoiser_ranks=(4, 4), denoiser_packed=8)
    graph = onnx.load_from_string(to_onnx(network, network.graphs()["denoise"])).graph
    shapes = {value.name: value.type.tensor_type.shape for value in graph.value_info}
    enlarged = {node.output[0] for node in graph.node if node.op_type == "Resize"}
    sums = [node.input for node in graph.node if node.op_type == "Add" and enlarged.intersection(node.input)]
    assert [shapes[first] == shapes[second] for first, second in sums] == [True, True]
