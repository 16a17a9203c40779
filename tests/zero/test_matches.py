import pytest

import hexenvs
import hexzero
from envs.variants import every_name
from hexzero.agents.agent import RandomAgent
from hexzero.evaluation.match import play_match, wilson_interval


class FirstLegal(RandomAgent):
    def _decide(self, game, positions, varied):
        return (
            super()
            ._decide(game, positions, varied)
            ._replace(actions=game.legal(positions).argmax(1))
        )


@every_name
def test_deterministic_players_play_distinct_games_from_both_seats(name):
    game = hexenvs.make_game(name, size=3)
    match = play_match(game, FirstLegal(), FirstLegal(), 100)
    assert len({played.actions for played in match.games}) == 100
    assert [played.seat for played in match.games] == [0, 1] * 50
    for played in match.games[:10]:
        env = hexenvs.env(name, size=3)
        for action in played.actions:
            env.step(action)
        assert env.terminations["player_0"]
        assert env.rewards[f"player_{played.seat}"] == played.reward


def test_the_stronger_player_wins_whichever_is_named_first():
    game = hexenvs.make_game("tritt", size=4)
    strong, weak = hexzero.load_agent("uct@200", seed=0), hexzero.load_agent("random", seed=0)
    assert play_match(game, strong, weak, 30).score > 0.8
    assert play_match(game, weak, strong, 30).score < 0.2


def test_too_many_games_for_a_tiny_board_are_refused():
    with pytest.raises(ValueError, match="too small for 5000 distinct games"):
        play_match(hexenvs.make_game("tritt", size=3, pieces=1), FirstLegal(), FirstLegal(), 5000)


def test_wilson_interval():
    assert wilson_interval(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert wilson_interval(1.0, 40) == pytest.approx((0.9124, 1.0), abs=1e-4)
