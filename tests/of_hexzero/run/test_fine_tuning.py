"""The gentler defaults of a run that goes on from a long one."""

import json
import tomllib

import pytest

import hexzero
from hexzero import HexzeroError
from hexzero.config import merge
from hexzero.migrations import NOT_YET_THERE
from hexzero.run.parts import Parts
from hexzero.run.planning import plan_run
from support.runs import TINY

GENTLE, USUAL = (0.002, 0.05, 1.0, 1.0), (0.008, 0.25, 0.5, 0.15)
SMALL = {key: value for key, value in TINY.items() if key != "network"}


def regime(settings):
    keys = "learning_rate", "weight_decay", "cooling_share"
    return *(settings["learner"][key] for key in keys), settings["replay"]["recent_share"]


def regime_of(run):
    return regime(tomllib.loads((run / "config.toml").read_text()))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, USUAL),
        ({"init": "pretrained"}, GENTLE),  # over a million only with the run before its own
        ({"init": "pretrained-v1"}, USUAL),
        ({"init": "pretrained", "learner": {"fine_tune": False}}, USUAL),
        ({"init": "pretrained", "learner": {"learning_rate": 0.008}}, (0.008, *GENTLE[1:])),
    ],
)
def test_defaults_follow_how_much_the_first_weights_have_learned(settings, expected):
    plan = plan_run({"game": "trianglos", **settings}, Parts())
    assert regime(plan.config.to_settings()) == expected


def test_asking_to_fine_tune_nothing_is_refused(out):
    with pytest.raises(HexzeroError, match=r"learner\.fine_tune has no effect unless"):
        hexzero.train("hex", out, settings={"learner": {"fine_tune": True}})


@pytest.mark.slow
def test_a_resume_and_a_copy_of_the_config_keep_them(out, tmp_path):
    common = {"samples": 1, "workers": 1}
    hexzero.train("mosaic", out, settings=SMALL, init="pretrained", **common)
    hexzero.train(out / "config.toml", tmp_path / "copy", iterations=0)
    hexzero.train("mosaic", out, resume=True, **common)
    assert regime_of(out) == GENTLE


@pytest.mark.slow
@pytest.mark.parametrize("is_earlier", [True, False])
def test_a_sweep_goes_on_as_it_began(out, is_earlier):
    common = {"init": "pretrained", "samples": 1, "games": 2, "simulations": 0, "workers": 1}
    first = merge(SMALL, NOT_YET_THERE if is_earlier else {})
    hexzero.sweep("mosaic", out, seeds=1, settings=first, **common)
    if is_earlier:  # as the first format stored it
        stored = json.loads((out / "sweep.json").read_text())
        stored["variants"]["base"]["budget"] = {"unit": "samples", "total": 1}
        del stored["variants"]["base"]["settings"]["learner"]["fine_tune"]
        (out / "sweep.json").write_text(json.dumps(stored))
    hexzero.sweep("mosaic", out, seeds=2, settings=SMALL, **common)
    found = [regime_of(each.parent) for each in out.glob("base/*/config.toml")]
    assert found == [USUAL if is_earlier else GENTLE] * 2
