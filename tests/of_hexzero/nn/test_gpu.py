"""The GPU's code paths, with stand-ins. `make gpu-check` tries a real one."""

import gc
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest
import torch

import hexzero
from hexzero.config import NetworkConfig
from hexzero.nn import cells as layout
from hexzero.nn.backends import probe
from hexzero.nn.backends.cuda import CudaRunner
from hexzero.nn.backends.evaluator import Evaluator
from hexzero.nn.backends.pytorch import TorchEvaluator
from hexzero.nn.device import CPU, isolated, padded_size, seeded
from hexzero.nn.weights import load_weights, weights_of
from of_hexzero.nn.test_network import observations, random_network
from support import fake_cuda
from support.runs import metrics, train
from support.variants import game_named

GAME = game_named("hex", size=4)
no_gpu = pytest.mark.skipif(probe._is_offered("cuda"), reason="there is a CUDA GPU")


@pytest.fixture
def no_mps(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)


@pytest.fixture
def card(monkeypatch, no_mps):
    """A CUDA GPU that is the CPU, with a GPU's convolution and graphs."""
    real = probe._errors
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    fake_cuda.record_every_search(monkeypatch)
    monkeypatch.setattr(probe, "_errors", lambda device: real(CPU))


@no_gpu
def test_without_a_gpu_auto_is_quietly_the_cpu(no_mps, caplog):
    assert probe.choose_device("auto") == CPU and not caplog.records
    assert "finds no CUDA or MPS GPU" in probe.describe_device()[1]


@no_gpu
def test_a_card_that_the_wheel_cannot_run_is_passed_over(monkeypatch, no_mps, out, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(probe, "_is_offered", "cuda".__eq__)
        train(out, device="auto", iterations=1)
        with pytest.raises(hexzero.HexzeroError, match=r"cannot run the network.*use device cpu"):
            probe.choose_device("cuda")
    assert "using the CPU, since the CUDA GPU cannot run the network" in caplog.text
    assert len(metrics(out)) == 1


def test_a_card_that_agrees_is_taken_and_leaves_the_generator_alone(card, caplog):
    state = torch.get_rng_state()
    with torch.inference_mode():
        assert probe.choose_device("auto").type == probe.choose_device("cuda").type == "cuda"
    assert not caplog.records and torch.equal(torch.get_rng_state(), state)


def test_bfloat16_is_well_within_the_probes_tolerances(card, monkeypatch):
    fake_cuda.install_bfloat16(monkeypatch)
    real = probe.mixed_precision
    gradients = probe._outputs_and_gradients

    def rounded(network, planes, mixed=False):
        with monkeypatch.context() as patch:
            patch.setattr(probe, "mixed_precision", real if mixed else lambda _: nullcontext())
            return gradients(network, planes, mixed)

    monkeypatch.setattr(probe, "_outputs_and_gradients", rounded)
    shares = {what: size / tolerance for what, size, tolerance in probe._errors(CPU)}
    assert min(shares["training in mixed precision"], shares["the search's evaluations"]) > 3e-3
    assert max(shares.values()) < 1 / 3


def test_a_card_whose_searches_keep_old_weights_is_passed_over(card, monkeypatch, caplog):
    def caching(_):
        return torch.autocast("cpu", torch.bfloat16, cache_enabled=True)

    monkeypatch.setattr("hexzero.nn.backends.pytorch.mixed_precision", caching)
    assert probe.choose_device("auto") == CPU
    assert "disagrees with the CPU on the search's evaluations" in caplog.text


def test_a_card_whose_searches_take_only_their_first_weights_is_passed_over(card, monkeypatch):
    def load_once(evaluator, weights, load=Evaluator.load):
        load(evaluator, weights)
        evaluator.load = lambda _: None

    monkeypatch.setattr(Evaluator, "load", load_once)
    assert "the search's evaluations after training" in probe.describe_device()[1]


def test_a_card_that_learns_nothing_is_passed_over(card, monkeypatch, caplog):
    monkeypatch.setattr(torch, "_foreach_addcdiv_", lambda *_: None)
    assert probe.choose_device("auto") == CPU and "does not learn" in caplog.text


def test_a_card_with_right_outputs_and_wrong_gradients_is_passed_over(card, monkeypatch, caplog):
    real = layout._backward_weights
    monkeypatch.setattr(layout, "_backward_weights", lambda *arguments: real(*arguments).flip(0))
    assert probe.choose_device("auto") == CPU
    assert "disagrees with the CPU on the gradient of" in caplog.text
    assert probe.choose_device("cuda").type == "cuda" and "device cpu is safer" in caplog.text


def test_only_the_cpu_pools_with_the_operation_that_mps_gets_wrong():
    network = random_network(GAME, NetworkConfig(), torch.device("meta"))
    with fake_cuda.Operations() as operations:
        network(torch.from_numpy(observations(GAME)).to("meta")).value.sum().backward()
    names = " ".join(str(call[0]) for call in operations.calls)
    assert "amax" in names and "max_pool" not in names


@pytest.fixture
def recorded(monkeypatch):
    fake_cuda.install(monkeypatch)
    network = random_network(GAME, NetworkConfig())
    evaluator = TorchEvaluator(network, CPU)
    evaluator.use_stream(record=True)
    return network, evaluator


def assert_same(found, expected):
    np.testing.assert_allclose(*map(np.column_stack, (found, expected)), rtol=1e-4, atol=1e-5)


def test_recorded_graphs_follow_the_batch_the_weights_and_threads(recorded):
    network, evaluator = recorded
    batches = [observations(GAME, count) for count in (1, 16, 17, 5, 40, 300)]
    for scale in (1, 0.9):
        load_weights(network, {name: scale * each for name, each in weights_of(network).items()})
        with ThreadPoolExecutor(3) as pool:
            for batch, found in zip(batches, list(pool.map(evaluator, batches)), strict=True):
                assert_same(found, TorchEvaluator(network, CPU)(batch))


def test_a_batch_costs_the_host_one_copy_in_and_one_for_each_output(recorded):
    (_, evaluator), planes = recorded, observations(GAME)
    evaluator(planes)
    with fake_cuda.Operations() as operations:
        evaluator(planes)
    launched = [str(function) for function, *_ in operations.calls if not function.is_view]
    assert launched == ["aten.copy_.default"] * 4


def test_a_pass_that_cannot_be_recorded_goes_on_without(recorded):
    (network, evaluator), planes = recorded, observations(GAME)
    network.stem.register_forward_hook(lambda _, inputs, output: output.sum().item() and None)
    with pytest.warns(UserWarning, match="going on without CUDA graphs"):
        assert_same(evaluator(planes), TorchEvaluator(network, CPU)(planes))
    assert_same(evaluator(planes[:2]), TorchEvaluator(network, CPU)(planes[:2]))


def test_few_sizes_are_recorded_and_little_is_padding():
    sizes = {count: padded_size(count) for count in range(1, 4097)}
    assert all(count <= size <= max(count + 15, 1.25 * count) for count, size in sizes.items())
    assert len(set(sizes.values())) < 32


def test_graphs_in_bfloat16_follow_the_weights(recorded, monkeypatch):
    fake_cuda.install_bfloat16(monkeypatch)
    (network, evaluator), planes = recorded, observations(GAME, 16)
    for scale in (1, -1):
        load_weights(network, {name: scale * each for name, each in weights_of(network).items()})
        assert_same(evaluator(planes), TorchEvaluator(network, CPU)(planes))


def test_a_recorded_learner_takes_the_same_steps_on_each_board(monkeypatch, tmp_path):
    fake_cuda.install(monkeypatch)
    replays, real = [], fake_cuda.Graph.replay
    monkeypatch.setattr(fake_cuda.Graph, "replay", lambda graph: replays.append(real(graph)))
    settings = {"options": {"size": [3, 4]}}
    expected = train(tmp_path / "eager", settings=settings).model.weights
    monkeypatch.setattr("hexzero.run.learner._can_record", lambda *_: True)
    np.testing.assert_equal(train(tmp_path / "graph", settings=settings).model.weights, expected)
    assert len(replays) > metrics(tmp_path / "graph")[-1]["steps"]


def test_a_networks_own_autocast_keeps_no_old_weights():
    layer, inputs = torch.nn.Linear(4, 4, bias=False), torch.ones(1, 4)
    with isolated():
        for weight in (1, 2):
            layer.weight.fill_(weight)
            with torch.autocast("cpu", torch.bfloat16):
                assert layer(inputs)[0, 0] == 4 * weight


@pytest.mark.parametrize("collecting", [True, False])
def test_the_collector_rests_while_a_graph_is_recorded(recorded, collecting):
    (network, evaluator), seen = recorded, []
    network.register_forward_hook(lambda *_: seen.append(gc.isenabled()))
    try:
        (gc.enable if collecting else gc.disable)()
        evaluator(observations(GAME))
        assert seen[-1] is False and gc.isenabled() == collecting
    finally:
        gc.enable()


@pytest.fixture
def generator(monkeypatch):
    """The one that CUDA and MPS draw from."""
    generator = torch.Generator()
    for module in (torch.cuda, torch.mps):
        monkeypatch.setattr(module, "manual_seed", generator.manual_seed)
        monkeypatch.setattr(module, "get_rng_state", lambda _: generator.get_state())
        monkeypatch.setattr(module, "set_rng_state", lambda state, _: generator.set_state(state))
    return generator


@pytest.mark.parametrize("kind", ["cuda", "mps"])
def test_a_gpus_dropout_follows_the_seed_and_leaves_the_callers_generator(kind, generator):
    def draw(seed):
        with seeded(torch.device(kind), seed):
            return torch.rand(1, generator=generator).item()

    state = generator.get_state()
    assert draw(1) == draw(1) != draw(2) and torch.equal(generator.get_state(), state)


def test_no_search_and_no_learner_works_while_a_graph_is_recorded(monkeypatch, generator):
    """All the stand-in's runners have one stream, as any two may on CUDA."""
    fake_cuda.install(monkeypatch)
    recording, clashes = [], []

    class Watched(fake_cuda.Graph):
        def __enter__(self):
            work()
            recording.append(self)
            time.sleep(0.005)
            return super().__enter__()

        def __exit__(self, *error):
            recording.remove(self)
            super().__exit__(*error)

        def replay(self):
            work()
            super().replay()
            work()

    def work():
        time.sleep(0.001)
        clashes.extend(recording)

    def search(first):
        runner = CudaRunner(lambda planes: [planes + 1], CPU, record=True)
        for count in range(first, 100, 5):
            assert runner(count, planes=np.zeros((count, 1), np.int8))[0].sum() == count

    def learn():
        teacher = CudaRunner(lambda planes: [planes], CPU, record=True)
        for step in range(50):
            with seeded(torch.device("cuda"), step):
                work()
                teacher(1 + step // 16, planes=np.zeros((1, 1), np.int8))  # as a user's loss may
                work()

    monkeypatch.setattr(torch.cuda, "CUDAGraph", Watched)
    with ThreadPoolExecutor(4) as pool:
        for job in [pool.submit(learn), *(pool.submit(search, first) for first in (1, 2, 3))]:
            job.result()
    assert not clashes


def test_mps_sees_few_shapes(monkeypatch):
    monkeypatch.setattr(
        "hexzero.nn.backends.pytorch.send", lambda planes, _: torch.from_numpy(planes)
    )
    monkeypatch.setattr("hexzero.nn.backends.pytorch.isolated", lambda _: isolated())
    network, sizes = random_network(GAME, NetworkConfig()), set()
    planes = observations(GAME, 20)
    expected = TorchEvaluator(network, CPU)(planes)
    network.register_forward_pre_hook(lambda _, inputs: sizes.add(len(inputs[0])))
    for count in range(1, 21):
        found = TorchEvaluator(network, torch.device("mps"))(planes[:count])
        assert_same(found, [each[:count] for each in expected])
    assert sizes == {16, 32}
