"""The protocol gives one figure, and never changes."""

import hashlib
import json
from importlib.resources import files

import numpy as np
import pytest

import hexzero
from hexzero.evaluation.benchmark import OPENINGS, OPPONENTS, PROTOCOL, books_of
from hexzero.evaluation.intervals import stratified_interval
from hexzero.games.lookup import make_game

GAMES = ["tritium", "tritt", "mosaic", "trianglos"]


def digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


def test_the_protocols_parts_are_those_that_its_name_stands_for():
    assert (PROTOCOL, " ".join(OPPONENTS)) == (
        "hexbench-1",
        "random uct@16 uct@128 pretrained-v1@0 copycat pretrained-v2@0 pretrained-v2@16 "
        "pretrained-v3@128",
    )
    assert digest(json.dumps(json.loads(OPENINGS.read_bytes())).encode()) == "a4354b562a58741d"
    for version, expected in (("v2", "92d2e8b3f1a63536"), ("v3", "8fb2dc020d5548a0")):
        folder = files("hexzero") / "pretrained" / version
        agents = (folder / f"{name}-v0.safetensors" for name in GAMES)
        assert digest(b"".join(each.read_bytes() for each in agents)) == expected


@pytest.mark.parametrize("name", GAMES)
def test_openings_are_distinct_and_leave_the_game_open(name):
    game = make_game(name, None)
    books = books_of(game)
    for book, count in (("paired", 32), ("mirrored", 64)):
        positions = game.after(books[book])
        assert len({each.tobytes() for each in game.observe(positions)[0]}) == count
        assert not game.results(positions).any()
    assert not game.seats(game.after(books["mirrored"])).any()


def test_the_interval_holds_the_true_score():
    rng, truths = np.random.default_rng(0), np.array([1, 0.98, 0.9, 0.7, 0.5, 0.2, 0.03, 0])
    samples = rng.binomial(2, truths[:, None], (400, len(truths), 32)) / 2
    ends = np.array([stratified_interval(list(each)) for each in samples])
    assert ((ends[:, 0] <= truths.mean()) & (truths.mean() <= ends[:, 1])).mean() >= 0.95
    assert np.ptp(ends, axis=1).max() < 0.1


def test_a_policy_that_moves_illegally_loses_those_games():
    result = hexzero.benchmark(lambda _, masks: masks.argmin(axis=1), "mosaic")
    assert result.score == 0 and [row["forfeits"] for row in result.rows()] == [64] * 8


@pytest.mark.slow
def test_weak_and_strong_players_are_told_apart_on_any_number_of_workers(hexzero_command):
    weak, strong = (hexzero.benchmark(each, "tritt") for each in ("uct@30", "pretrained-v2@0"))
    assert 0.05 < weak.interval[0] < weak.interval[1] < strong.interval[0] < 0.9
    printed = hexzero_command("benchmark", "uct@30", "--game=tritt", "--workers=2", "--json")
    assert json.loads(printed) == json.loads(weak.to_json())
    assert [row["opponent"] for row in json.loads(printed)["opponents"]] == list(OPPONENTS)
    assert f"hexbench-1, hexenvs {hexzero.__version__}: {weak.score:.1%}" in str(weak)


@pytest.mark.parametrize("game", ["hex", make_game("mosaic", {"size": 4})], ids=str)
def test_another_game_or_board_is_refused(game):
    with pytest.raises(hexzero.HexzeroError, match="at their default options"):
        hexzero.benchmark("random", game)
