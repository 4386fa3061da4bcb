import torch

from hazecli.training.optimizers import Muon, orthogonalized

SHAPES = [(16, 8, 3, 3), (16, 8, 3, 3), (40, 16, 1, 1), (40, 16, 1, 1), (16, 24)]


def test_orthogonalizing_keeps_the_singular_vectors_and_evens_the_values_at_any_scale():
    torch.manual_seed(0)
    for shape in ((3, 8, 30), (3, 30, 8)):
        matrices = torch.randn(shape) * torch.tensor([1e-4, 1, 1e4])[:, None, None]
        left, _, right = torch.linalg.svd(matrices, full_matrices=False)
        values = left.mT @ orthogonalized(matrices) @ right.mT
        assert (values - torch.eye(8)).abs().max() < 0.35


def test_weights_that_step_together_move_as_they_would_alone():
    torch.manual_seed(0)
    together = [torch.randn(shape) for shape in SHAPES]
    alone, start = ([weight.clone() for weight in together] for _ in range(2))
    optimizers = [Muon(together, 0.1), *(Muon([weight], 0.1) for weight in alone)]
    for _ in range(3):
        for first, second in zip(together, alone, strict=True):
            first.grad = second.grad = torch.randn(first.shape)
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(together, alone)
    assert all((weight - before).abs().mean() > 0.01 for weight, before in zip(together, start, strict=True))
