"""What only a CUDA GPU can run."""

import numpy as np
import pytest
import torch

from hexzero.nn import cells
from hexzero.nn.blocks import Convolution
from hexzero.nn.device import mixed_precision
from support.runs import metrics, train
from support.variants import game_named

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")
CUDA, GAME = torch.device("cuda"), game_named("tritium", size=4)


def drawn(*shape):
    """Numbers that bfloat16 holds exactly, so that both sides cut off the same units."""
    return torch.randn(*shape, device=CUDA).bfloat16().float().requires_grad_()


@pytest.mark.parametrize(
    ("count", "inputs", "outputs", "options"),
    [
        (300, 64, 64, {}),
        (9, 24, 96, {}),
        (1, 3, 5, {"pointwise": True, "relu": False}),
        (7, 80, 48, {"relu": False}),
    ],
)
def test_tritons_convolution_and_its_gradients_agree_with_float32(count, inputs, outputs, options):
    pytest.importorskip("triton")
    torch.manual_seed(0)
    layer, area = Convolution(GAME, inputs, outputs, **options).to(CUDA), GAME.board.cells
    layer.weight.data = drawn(*layer.weight.shape).data
    operands = drawn(count, area, inputs), drawn(count, area, outputs), drawn(count, outputs)
    errors, leaves = drawn(count, area, outputs), [*operands, *layer.parameters()]
    with mixed_precision(CUDA):
        fused = layer(*operands)
    assert cells._triton(fused.device) and "Fused" in fused.grad_fn.name()
    results = ([y, *torch.autograd.grad(y, leaves, errors)] for y in (fused, layer(*operands)))
    for found, expected in zip(*results, strict=True):
        assert (found - expected).norm() < 0.01 * expected.norm()


@pytest.mark.filterwarnings("error:going on without CUDA graphs")
def test_a_run_on_several_boards_learns_and_resumes(out):
    settings = {"options": {"size": [3, 4]}, "opponents": ["self", "past", "lowest"]}
    train(out, iterations=30, device="cuda", workers=2, settings=settings)
    train(out, iterations=2, device="cuda", workers=2, resume=True, settings=settings)
    losses = [line["loss"] for line in metrics(out)]
    assert len(losses) == 32 and np.mean(losses[-5:]) < losses[0]
