"""Each block against its equation in the paper."""

import pytest
import torch
import torch.nn.functional as F

from hazecli.nets.photo.blocks import MRFE, ConvLayer, ResidualLearningBlock, SelfAttention, depthwise_by_matrices
from hazecli.nets.photo.curve import MAP_SIZES, MAPS, apply_maps, bounded
from hazecli.nets.photo.mkoie import (
    ID,
    LLIE,
    NHIE,
    Dimensions,
    MKoIE,
    Node,
    TaskOrientedNodeLearning,
    TaskSpecificModule,
)
from hazecli.nets.photo.networks import PublishedMKoIE

SMALL = Dimensions((8, 8, 16), 16, 1, 1)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def close(a, b):
    torch.testing.assert_close(a, b, atol=1e-5, rtol=1e-4)


def prelu(x):
    return torch.where(x > 0, x, 0.25 * x)


def test_conv_layer_is_equation_2():
    layer, x = ConvLayer(3, 8), torch.randn(2, 3, 9, 7)
    close(layer(x), prelu(F.layer_norm(F.conv2d(x, layer.conv.weight, layer.conv.bias, padding=1), (8, 9, 7))))


def test_residual_learning_block_adds_its_input():
    block, x = ResidualLearningBlock(8, 3), torch.randn(1, 8, 6, 6)
    first, second, third = block.layers
    close(block(x), x + third(second(first(x))))


def test_task_specific_module_is_equation_3():
    tsm, x = TaskSpecificModule(8), torch.randn(1, 8, 4, 4)
    tsm(x, LLIE).sum().backward()
    assert [function.conv.weight.grad is not None for function in tsm.functions] == [False, True, False]


def test_node_is_equations_4_and_5():
    node, x = Node(SMALL), torch.randn(1, 16, 8, 8)
    (m1, down, m2), (m3, up, m4) = node.encoder, node.decoder
    assert all(isinstance(m, MRFE) for m in (m1, m2, m3, m4))
    assert node.encoder(x).shape[2:] == (4, 4)
    close(node(x), m4(up(m3(m2(down(m1(x)))))))


def test_night_node_is_fed_by_equation_6():
    tnl, x = TaskOrientedNodeLearning(SMALL), torch.randn(1, 16, 8, 8)
    tnl.alpha_logit.data.fill_(1.0)
    for attention in tnl.attention:
        attention.gamma.data.fill_(0.7)
    specific, alpha = tnl.tsm(x, NHIE), 1 / (1 + torch.e**-1)
    dark, day = (tnl.attention[task](tnl.nodes[task](specific), specific) for task in (LLIE, ID))
    close(tnl(x, NHIE), tnl.nodes[NHIE](alpha * dark + (1 - alpha) * day))
    close(tnl(x, ID), tnl.nodes[ID](tnl.tsm(x, ID)))


def test_mrfe_is_equation_7():
    block, x = MRFE(8), torch.randn(1, 8, 13, 13)
    fields = [
        F.conv2d(x, b.weight, padding=k, dilation=k, groups=8) for b, k in zip(block.branches, (1, 3, 5), strict=True)
    ]
    close(block(x), x + prelu(F.group_norm(block.pointwise(torch.cat(fields, 1)), 8)))


def test_self_attention_is_equation_8():
    attention, features, reference = SelfAttention(16), torch.randn(2, 16, 5, 3), torch.randn(2, 16, 5, 3)
    close(attention(features, reference), features)
    attention.gamma.data.fill_(0.5)
    parts = attention.query(features), attention.key(reference), attention.value(features)
    attended = F.scaled_dot_product_attention(*(part.flatten(2).mT for part in parts))
    close(attention(features, reference), 0.5 * attended.mT.reshape(features.shape) + features)


def test_encoder_halves_and_decoder_restores_the_size():
    net, x = MKoIE(Dimensions()), torch.randn(1, 16, 32, 48)
    assert [level.shape[1:] for level in net.encoder(x)] == [(16, 32, 48), (32, 16, 24), (64, 8, 12)]
    assert net(x, [NHIE]).shape == x.shape


def test_a_mixed_batch_equals_its_tasks_alone():
    net, x = MKoIE(SMALL), torch.randn(3, 8, 16, 16)
    close(net(x, [ID, LLIE, NHIE]), torch.cat([net(x[n : n + 1], [n]) for n in range(3)]))


def test_published_layout_has_about_the_published_size():
    assert sum(p.numel() for p in PublishedMKoIE().parameters()) == pytest.approx(0.95e6, rel=0.1)


def test_ablations():
    x, single = torch.randn(1, 8, 16, 16), MKoIE(Dimensions((8, 8, 16), 16, tnl=False))
    close(single(x, [ID]), single(x, [NHIE]))
    plain = MKoIE(Dimensions((8, 8, 16), 16, mrfe=False))
    assert not any(isinstance(module, MRFE) for module in plain.modules())
    assert not torch.allclose(plain(x, [ID]), plain(x, [NHIE]))


def test_maps_of_zero_change_nothing():
    image = torch.rand(1, 3, 8, 8)
    close(apply_maps(image, bounded(torch.zeros(1, MAPS, 8, 8), torch.rand(1, 1, 8, 8))), image)


def test_the_right_maps_invert_equation_1():
    radiance, t, light, airlight = torch.rand(1, 3, 8, 8), 0.2 + 0.7 * torch.rand(1, 1, 8, 8), 0.4, 0.8
    values = airlight, 1 / light, 1 / t, 0, 0, 0, 1
    maps = torch.cat([value * torch.ones(1, n, 8, 8) for value, n in zip(values, MAP_SIZES, strict=True)], 1)
    close(apply_maps(radiance * light * t + airlight * (1 - t), maps), radiance)


@pytest.mark.parametrize("size", [(4, 4), (8, 6), (1, 7)])
def test_the_matrices_for_small_planes_equal_the_dilated_convolutions(size):
    block, x = MRFE(8), torch.randn(3, 8, *size, generator=torch.Generator().manual_seed(0))
    kernels = torch.stack([branch.weight.flatten(1) for branch in block.branches])
    torch.testing.assert_close(depthwise_by_matrices(x, kernels), torch.cat([b(x) for b in block.branches], 1))
