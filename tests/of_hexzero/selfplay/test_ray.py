import signal
from contextlib import suppress
from importlib.util import find_spec

import psutil
import pytest

from support import private_ray
from support.runs import (
    PATIENCE,
    assert_metrics_are_whole,
    is_gone,
    metrics,
    train,
    train_command,
    wait_for,
)

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="the ray extra is not installed")


@pytest.mark.slow
def test_a_run_moves_to_a_cluster_and_outlives_slow_and_dead_actors(stored, spawn):
    def wait_for_more_games():
        # More than was queued, and than the reports under way can hold.
        before = len(metrics(stored))
        wait_for(lambda: len(metrics(stored)) > before + 12, process)

    with private_ray.cluster(cpus=2) as cluster:
        arguments = train_command(stored, "--resume", f"--set=ray.address={cluster.address}")
        arguments += "--workers=2", "--opponent=self", "--opponent=past", "--opponent=uct@4"
        process = spawn([*cluster.sandbox.prefix, *arguments], env=cluster.sandbox.env)
        wait_for(lambda: len(cluster.actors()) == 2, process)
        wait_for_more_games()
        frozen, victim = cluster.actors()
        frozen.suspend()
        victim.kill()
        wait_for(lambda: set(cluster.actors()) - {frozen, victim}, process)
        wait_for_more_games()
        with suppress(psutil.NoSuchProcess):  # it may be gone after a long freeze
            frozen.resume()

        actors = cluster.actors()
        process.terminate()
        output, _ = process.communicate(timeout=PATIENCE)
        assert process.returncode == 128 + signal.SIGTERM, output
        assert "a self-play worker died" in output and "Traceback" not in output
        wait_for(lambda: all(map(is_gone, actors)))
    assert {"score_against_past", "score_against_uct@4"} <= set().union(*metrics(stored))
    train(stored, resume=True, settings={"ray": {"address": ""}})
    assert_metrics_are_whole(stored)
