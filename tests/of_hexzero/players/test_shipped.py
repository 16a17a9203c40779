"""The agents in the wheel, and files of format version 1, which every later version must open."""

import hashlib
import shutil
import tomllib
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
import torch

import hexenvs
import hexzero
from hexenvs.records import read_records
from hexzero.evaluation.match import play_games, run_match
from hexzero.games.lookup import as_game
from hexzero.nn.device import CPU
from hexzero.nn.stock import Network
from hexzero.nn.weights import load_weights
from support.runs import assert_metrics_are_whole, metrics

VERSION_1 = Path(__file__).parents[2] / "data" / "v1"
PRETRAINED = Path(hexzero.__file__).with_name("pretrained")
every_shipped = pytest.mark.parametrize("name", ["tritium", "tritt", "mosaic", "trianglos"])


@every_shipped
@pytest.mark.filterwarnings("error")
def test_pretrained_beats_random_on_its_own_board_and_on_others(name):
    sizes = [file.stat().st_size for file in PRETRAINED.glob(f"*/{name}-v0.safetensors")]
    assert 0 < max(sizes) < 2e6
    agent = hexzero.load_agent("pretrained@0", game=name)
    assert agent.model.game.public == hexenvs.make_game(name)
    for options in ({}, {"size": 4}, {"size": 7}):
        game = hexenvs.make_game(name, **options)
        assert (
            run_match(as_game(game), agent, hexzero.load_agent("random", seed=0), 20).score >= 0.8
        )


@pytest.mark.filterwarnings("ignore:.*other rules")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("tritium", {}),
        pytest.param("tritium", {"size": 6}, marks=pytest.mark.slow),
        pytest.param("tritium", {"size": 7}, marks=pytest.mark.slow),
        ("tritium", {"short_form": True}),
        *(pytest.param(name, {}, marks=pytest.mark.slow) for name in ("mosaic", "trianglos")),
        pytest.param("tritt", {}, marks=pytest.mark.slow),
    ],
)
def test_pretrained_beats_the_copycat(name, options):
    game, rng = as_game(hexenvs.make_game(name, **options)), np.random.default_rng(0)
    movers = [hexzero.load_agent(each, game=game).mover(rng) for each in ("pretrained", "copycat")]
    first_steps = rng.choice(np.flatnonzero(game.legal(game.start())), 9, replace=False).tolist()
    openings = [(), *zip(first_steps)]
    played = play_games(game, movers, openings, np.zeros(len(openings), np.int64))
    assert sum(each.reward > 0 for each in played) >= (7 if name == "tritt" else 9)


@every_shipped
def test_the_bare_network_beats_the_lowest_action(name):
    least = 0.8 if name == "trianglos" else 0.95  # docs/strength.md describes that blind spot
    assert hexzero.play_match("pretrained@0", "lowest", name, games=100).score >= least


@pytest.mark.parametrize("file", sorted(PRETRAINED.glob("v3/*")), ids=lambda file: file.stem)
def test_a_new_agent_names_its_recipe(file):
    model = hexzero.load_agent(file).model
    recipe = tomllib.loads((Path(__file__).parents[3] / model.label).read_text("utf-8"))
    assert recipe["label"] == model.label and recipe["game"] == model.game.name
    assert model.training["cpu_seconds"] == pytest.approx(
        60 * recipe["budget"]["cpu_minutes"], 0.02
    )
    assert hexzero.load_agent("pretrained", game=model.game).model.label == model.label


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("tritium", "ed137d7b0c3123f5"),
        ("tritt", "c9b1827d01f46409"),
        ("mosaic", "67f1fd27cc54a1aa"),
        ("trianglos", "5032661e11c72c2c"),
    ],
)
def test_pretrained_v1_is_the_first_releases_file(name, digest):
    file = files("hexzero") / "pretrained" / "v1" / f"{name}-v0.safetensors"
    assert hashlib.sha256(file.read_bytes()).hexdigest().startswith(digest)
    agent = hexzero.load_agent("pretrained-v1", game=name)
    np.testing.assert_equal(agent.model.weights, hexzero.load_agent(file).model.weights)


@every_shipped
def test_training_leaves_most_of_the_value_heads_units_alive(name):
    agent = hexzero.load_agent("pretrained@0", game=name)
    game, inputs = agent.model.game, []
    network = Network(game, agent.model.network, CPU)
    load_weights(network, agent.model.weights)
    network.board_head.register_forward_pre_hook(lambda _, arguments: inputs.extend(arguments))
    records = run_match(game, agent, agent, 10).records()
    positions = np.concatenate([record.positions()[:-1] for record in records])
    network(torch.from_numpy(game.observe(positions)[0]))
    assert (inputs[0] > 0).any(dim=0).float().mean() > 0.5


def test_pretrained_under_other_rules_warns_and_for_hex_is_refused():
    with pytest.warns(UserWarning, match=r"other rules.*short_form=false.*short_form=true"):
        hexzero.load_agent("pretrained", game="tritium", options={"short_form": True})
    with pytest.warns(UserWarning, match="max_steps=20"):
        hexzero.load_agent("pretrained", game="trianglos", options={"max_steps": 20})
    with pytest.raises(ValueError, match="one of mosaic-v0, trianglos-v0"):
        hexzero.load_agent("pretrained", game="hex")


@pytest.mark.parametrize("settings", [{}, {"dtype": "float32", "channels_first": True}])
def test_the_bare_policy_and_value_of_a_batch(settings):
    agent, env = hexzero.load_agent("pretrained@0", game="mosaic"), hexenvs.env("mosaic", size=4)
    env.reset(options={"moves": ["a1", "d4"]})
    step = hexenvs.vector_env("mosaic", 2, size=4, **settings).reset(moves=[[], ["a1", "d4"]])
    policy, value = agent.predict(step.observation, step.action_mask)
    np.testing.assert_allclose(policy[1], agent.analyse(env).policy, atol=1e-5)
    assert value[1] == pytest.approx(agent.analyse(env).value, abs=1e-5)
    with pytest.raises(ValueError, match="go with observations of shape"):
        agent.predict(step.observation[:, 1:], step.action_mask)


@every_shipped
def test_a_version_1_agent_still_sees_the_same_planes(name):
    """The stored outputs change if a plane's meaning, or the network, does."""
    expected = np.load(VERSION_1 / "predictions.npz")
    game = hexenvs.make_game(name, size=4)
    positions = game.walk(expected[f"{name}_actions"].tolist())[0][:-1]
    planes, masks = game.observe(positions)
    np.testing.assert_equal(planes, expected[f"{name}_planes"])
    policy, value = hexzero.load_agent(VERSION_1 / f"{name}.safetensors").predict(planes, masks)
    np.testing.assert_allclose(policy, expected[f"{name}_policy"], atol=1e-4)
    np.testing.assert_allclose(value, expected[f"{name}_value"], atol=1e-4)


def test_a_version_1_run_opens_whole_and_resumes(out, hexzero_command):
    shutil.copytree(VERSION_1 / "run", out)
    before = metrics(out)
    assert len(read_records(out / "games.jsonl")) == before[-1]["games"]
    assert f"Wrote {before[-1]['samples']} samples" in hexzero_command("export", out, "samples.npz")
    hexzero.train(out / "config.toml", out, iterations=1, resume=True)
    assert metrics(out)[:-1] == before and metrics(out)[-1]["steps"] > before[-1]["steps"]
    assert_metrics_are_whole(out)
