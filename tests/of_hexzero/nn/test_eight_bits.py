"""The 8-bit kernels against float, on the shipped weights, for every kind of processor."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest

import hexzero
from hexzero.config import NetworkConfig
from hexzero.errors import DivergenceError
from hexzero.evaluation.openings import check_games
from hexzero.nn.backends.evaluator import Evaluator
from hexzero.nn.backends.parity import Difference, sample_observations
from hexzero.nn.backends.pytorch import TorchEvaluator
from hexzero.nn.device import CPU
from hexzero.nn.kernels import quantised
from hexzero.nn.kernels.target import TARGET, find_target
from hexzero.nn.weights import weights_of
from hexzero.players.table import Table
from of_hexzero.nn.test_network import observations, random_network
from support.variants import game_named

needs_8_bits = pytest.mark.skipif(TARGET.add_products is None, reason="no 8-bit instructions")
GAME = game_named("hex", size=4)


@pytest.mark.slow
@needs_8_bits
@pytest.mark.parametrize("name", ["tritium", "tritt", "mosaic", "trianglos"])
def test_the_shipped_agents_judge_their_own_games_as_in_float(name):
    agent = hexzero.load_agent("pretrained@0", game=name)
    game, mover = agent.model.game, agent.mover(np.random.default_rng(0))
    played = Table(game, check_games(game, 60)).play_out([mover]).histories
    planes, masks = game.observe(np.concatenate([game.walk(each)[0][:-1] for each in played]))
    evaluator = agent._evaluator(game, exact=False)
    assert evaluator.description == f"8-bit {TARGET.name}"
    expected = TorchEvaluator(agent._network(game, CPU), CPU)(planes)
    assert 0 < max(Difference.between(evaluator(planes), expected, masks)) < 0.03
    assert max(Difference.between(agent._evaluator(game, True)(planes), expected, masks)) < 1e-5


@needs_8_bits
@pytest.mark.parametrize("sign", [1, -1])
def test_sums_do_not_saturate_when_every_weight_and_input_is_the_largest(sign):
    network = random_network(GAME, NetworkConfig(blocks=1))
    for layer, weight in [(network.stem, 0.1), (network.blocks[0].second, sign * 0.002)]:
        layer.weight.data.fill_(weight)
    network.blocks[0].first.weight.data.fill_(0.002)
    planes = np.full_like(observations(GAME), 127)
    evaluator = Evaluator(network, GAME, CPU)
    assert evaluator.description.startswith("8-bit")
    rough, exact = evaluator(planes)[0], TorchEvaluator(network, CPU)(planes)[0]
    assert np.abs(rough - exact).max() < 0.03 * np.abs(exact).max()


@needs_8_bits
@pytest.mark.parametrize("exact", [False, True])
def test_an_answer_does_not_depend_on_the_rest_of_the_batch(exact):
    evaluator = Evaluator(random_network(GAME, NetworkConfig()), GAME, CPU, exact=exact)
    planes = observations(GAME)
    np.testing.assert_equal([each[3:4] for each in evaluator(planes)], list(evaluator(planes[3:4])))


@needs_8_bits
def test_a_large_weight_in_the_stem_does_not_blunt_the_others():
    network = random_network(GAME, NetworkConfig())
    network.stem.weight.data[GAME.plane_names.index("can_swap")] = 100  # never lit in this game
    network.cell_head.weight.data *= 5
    evaluator, (planes, masks) = Evaluator(network, GAME, CPU), sample_observations(GAME, 16)
    assert evaluator.description.startswith("8-bit")
    expected = TorchEvaluator(network, CPU)(planes)
    assert Difference.between(evaluator(planes), expected, masks).policy < 0.03


@needs_8_bits
def test_weights_that_8_bits_cannot_hold_run_in_float():
    network = random_network(GAME, NetworkConfig())
    network.stem.bias.data[0, 0] = 1e4  # one feature takes the whole range, and nothing reads it
    for block in network.blocks:
        block.first.weight.data[::32] = block.overview.weight.data[:, 0] = 0
    network.cell_head.weight.data[:, 0] = 0
    network.cell_head.weight.data *= 20
    assert "too coarse" in Evaluator(network, GAME, CPU).description


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("broken", [np.nan, np.inf])
def test_a_weight_that_is_not_finite_is_never_rounded_away(broken, exact):
    network = random_network(GAME, NetworkConfig(blocks=1))
    evaluator, weights = Evaluator(network, GAME, CPU, exact=exact), weights_of(network)
    for name in ("stem.weight", "blocks.0.first.weight", "summary.weight", "cell_head.bias"):
        evaluator.load(weights | {name: np.full_like(weights[name], broken)})
        with pytest.raises(DivergenceError):
            evaluator(observations(GAME))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="LLVM is built for the host's family")
@pytest.mark.parametrize(
    ("cpu", "features", "name"),
    [
        ("icelake-server", "", "AVX-512 VNNI"),
        ("skylake-avx512", "", "AVX-512"),
        ("alderlake", "", "AVX-VNNI"),
        ("znver2", "", "AVX2"),
        ("icelake-server", "-avx512f", "AVX2"),
        ("nehalem", "", "neither AVX2 nor ARM64"),
    ],
)
def test_the_kernels_follow_what_numba_compiles_for(cpu, features, name):
    assert find_target("x86_64-unknown-linux-gnu", cpu, features).name == name


@pytest.mark.slow
@pytest.mark.skipif(not TARGET.name.startswith(("AVX-512", "AVX-VNNI")), reason="already covered")
def test_avx2_passes_the_same_tests():
    avx2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    chosen = "tritium or saturate or rest_of_the_batch"
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", chosen]
    result = subprocess.run(command, env=os.environ | avx2, capture_output=True, text=True)
    assert not result.returncode and "skipped" not in result.stdout, result.stdout + result.stderr


def test_equal_taps_do_not_all_round_the_same_way():
    weights = np.full((7, 8, 8), 0.3, np.float32)
    weights[:2, 0] = 127
    scales, sums, _ = quantised.pack(weights)[1].view(np.float32)
    assert (abs(sums - weights.sum(axis=(0, 1))) <= 8 * scales / 2).all()


def test_a_cells_large_weights_for_itself_do_not_blunt_those_for_its_neighbours():
    weights = np.random.default_rng(0).normal(size=(7, 32, 32)).astype(np.float32)
    alike = quantised.lost_in_rounding(weights)[1:].std()
    weights[0] *= 8
    assert quantised.lost_in_rounding(weights)[1:].std() < 2.5 * alike
