"""The built-in players that play by a trick."""

from dataclasses import replace

import numpy as np
import pytest

import hexenvs
import hexzero
from hexzero.games.lookup import as_game, make_game
from hexzero.players.trained import TrainedAgent
from hexzero.search import copying


@pytest.mark.parametrize("seed", range(4))
def test_the_copycat_keeps_to_the_half_turn_that_it_began_with(seed):
    env, rng = hexenvs.env("tritium", size=4), np.random.default_rng(seed)
    copycat, played = hexzero.load_agent("copycat", game=env.game, seed=seed), []
    for _ in range(8):
        tiles = np.flatnonzero(env.last()[0]["action_mask"][: 3 * env.game.board.cells])
        env.step(own := rng.choice(tiles))
        env.step(answer := copycat.act(env))
        played.append((own, answer))
    own, answers = np.array(played).T
    (symmetry,) = (s for s in as_game(env.game).symmetries if (s.actions[own] == answers).all())
    assert (symmetry.cells == np.arange(env.game.board.cells)[::-1]).all()


def test_the_copycat_needs_its_game_and_plays_any():
    with pytest.raises(hexzero.HexzeroError, match="copycat needs its game"):
        hexzero.load_agent("copycat")
    assert hexzero.play_match("copycat", "lowest", "hex", {"size": 3}, games=4).games == 4


def test_the_lowest_player_takes_its_lowest_legal_action():
    env = hexenvs.env("hex")
    env.reset(options={"moves": ["a1", "c1"]})
    assert env.format_move(hexzero.load_agent("lowest").act(env)) == "b1"


@pytest.mark.parametrize(
    ("name", "moves", "is_copied"),
    [
        ("tritium", "", False),
        ("tritium", "orange-a1 orange-e3", True),
        ("tritium", "orange-a1 green-e3 flag-a1 flag-e3", True),
        ("tritium", "orange-a1 orange-e2", False),
        ("tritium", "orange-a1 orange-e3 green-b1", False),
        ("mosaic", "a1 e3", True),
        ("mosaic", "a1 e1", False),
        ("trianglos", "a2 e2", True),
    ],
)
def test_a_search_knows_a_position_that_copying_has_led_to(name, moves, is_copied):
    game = make_game(name, {"size": 3})
    assert copying._fitting_mirrors(game, game.walk(moves.split())[0][-1:]).any() == is_copied


def expecting_copies(name, simulations):
    model = hexzero.load_agent("pretrained-v2", game=name).model
    model = replace(model, search=model.search.model_copy(update={"expects_copies": True}))
    return TrainedAgent("wary", model, "cpu", None, 0).with_simulations(simulations)


@pytest.mark.parametrize("opening", ["orange-a1 orange-i5", "purple-a1 green-i5"])
def test_a_plan_leads_to_a_move_that_cannot_be_copied(opening):
    env, agent = hexenvs.env("tritium"), expecting_copies("tritium", 16)
    env.reset(options={"moves": opening.split()})
    game = as_game(env.game)
    images = game.symmetries[copying._fitting_mirrors(game, env.position[None]).argmax()].actions
    for _ in range(12):
        env.step(action := agent.act(env))
        if not env.last()[0]["action_mask"][images[action]]:
            break
        env.step(images[action])
    own, copycats = env.scores()
    assert env.agent_selection == "player_1" and own - copycats >= 6  # a ring round the centre


def test_a_plan_changes_no_move_of_a_position_that_is_not_copied():
    wary, usual = (
        expecting_copies("tritium", 8),
        hexzero.load_agent("pretrained-v2@8", game="tritium"),
    )
    game = wary.model.game
    positions = game.walk(["orange-a1", "green-c3", "purple-e4", "purple-e6"])[0]
    np.testing.assert_equal(wary.decide(game, positions), usual.decide(game, positions))


@pytest.mark.parametrize("name", ["tritt", "mosaic", "trianglos"])
def test_plans_are_legal_in_the_other_games(name):
    assert hexzero.play_match(expecting_copies(name, 4), "copycat", games=6).games == 6
