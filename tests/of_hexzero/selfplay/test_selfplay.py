import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

import hexenvs
from hexenvs.kernels import DRAWN, REWARDS
from hexzero import HexzeroError
from hexzero.config import SelfPlayConfig, merge, resolve
from hexzero.data.auxiliary import auxiliary_targets
from hexzero.data.episodes import POLICY_SCALE, QUICK, RANDOM, STEP, Episode, replay, to_tensors
from hexzero.data.window import ReplayWindow
from hexzero.games.margins import margin_unit
from hexzero.nn.device import CPU
from hexzero.nn.stock import Network
from hexzero.nn.weights import weights_of
from hexzero.run import memory
from hexzero.run.plan import Plan
from hexzero.selfplay.actor import Actor, ActorSpec, Snapshot
from hexzero.selfplay.forks import fork_of
from hexzero.selfplay.placement import Placement, place, spend_spare_cores
from support.runs import TINY
from support.variants import every_name


def self_play(name, games=30, options=None, **selfplay):
    settings = {"game": name, "selfplay": selfplay, "options": options or {}}
    config = resolve(merge(TINY, settings))
    game = config.make_game()
    actor = Actor(ActorSpec([game], config), CPU, stream=(0,))
    actor.load(Snapshot(weights_of(Network(game, config.network, CPU))))
    finished = []
    while len(finished) < games:
        finished += actor.play().episodes
    return game, config, finished


def window_of(game, config, *parts, capacity=1000):
    window = ReplayWindow(game, config, capacity)
    for episodes in parts:
        window.add(episodes)
    return window


@every_name
def test_games_replay_through_the_aec_environment_with_the_same_results(name):
    options = {"pie": True} if name == "hex" else {}
    game, config, games = self_play(name, 150, options, value_horizon=1.0, random_opening=0.0)
    moves = set()
    for episode in games:
        env, agents = hexenvs.env(name, **game.options), []
        env.reset(options={"moves": episode.actions[: episode.inherited].tolist()})
        for step, action in zip(episode.steps, episode.actions[episode.inherited :], strict=True):
            assert env.last()[0]["action_mask"][step["policy_actions"][step["policy"] > 0]].all()
            agents += [env.agent_selection] * int(step["kind"] != QUICK)
            moves.add(env.format_move(action))
            env.step(action)
        assert all(env.terminations.values())
        samples = window_of(game, config, [episode]).in_order()
        assert samples.value.tolist() == [env.rewards[agent] for agent in agents]
        first, second = env.scores() or (0, 0)
        margins = [first - second if agent == "player_0" else second - first for agent in agents]
        assert_allclose(samples.margin * margin_unit(game), margins, atol=1e-4)
    assert 0 < sum(each.is_fork for each in games) < len(games)
    assert ("swap" in moves) == ("swap" in game.public.special_actions)


def test_a_random_opening_move_does_not_take_the_games_result():
    game, config, games = self_play(
        "hex", value_horizon=1.0, random_opening=3.0, options={"size": 6}
    )
    is_random = np.array([each.steps["kind"][0] == RANDOM for each in games])
    assert 0 < is_random.mean() < 1
    values = [window_of(game, config, [each]).in_order().value[0] for each in games]
    # An untrained network calls the opening even.
    assert_equal(np.abs(values), 1 - is_random)


def test_quick_moves_are_kept_with_their_games_and_never_drawn():
    game, config, games = self_play("mosaic", 60, random_opening=0.0)
    steps = np.concatenate([each.steps for each in games])
    assert 0.3 < (steps["kind"] == QUICK).mean() < 0.7
    window = window_of(game, config, games[:20], games[20:], capacity=len(steps))
    assert len(window) == (steps["kind"] != QUICK).sum()
    assert np.concatenate([each.steps for each in window.episodes()]).tobytes() == steps.tobytes()
    planes = game.observe(replay(game, games)[0][steps["kind"] != QUICK])[0]
    assert_equal(window.in_order().observation, planes)


def test_the_auxiliary_targets_are_a_softer_policy_and_nearer_values():
    game, config, games = self_play("mosaic", 5, random_opening=0.0, quick_share=0.0)
    window = ReplayWindow(game, config, 1000, auxiliary_targets(1, {}))
    window.add(games[:1])
    batch, steps = window.in_order(), games[0].steps
    assert_equal(batch.soft_policy > 0, batch.action_mask)
    assert_allclose(batch.soft_policy.sum(axis=1), 1, rtol=1e-5)
    assert (batch.soft_policy.max(axis=1) <= batch.policy.max(axis=1) + 1e-4).all()
    result = REWARDS[games[0].result, steps["seat"][-1]]
    assert_allclose(batch.short_term[-1, 0], 0.7 * result + 0.3 * steps["value"][-1], atol=1e-6)


def forks(errors, share):
    """A thousand tries at forking a drawn game that inherited one step and made three."""
    steps = np.zeros(3, STEP)
    steps["ply"], steps["value"] = (1, 2, 3), errors
    ended = Episode(np.arange(4, dtype="u2"), steps, DRAWN, inherited=1)
    config, rng = SelfPlayConfig(fork_share=share, value_horizon=1.0), np.random.default_rng(0)
    return [fork for _ in range(1000) if (fork := fork_of(ended, config, rng))]


def test_a_fork_starts_where_the_search_was_wrong():
    made = forks([0, -1, 0], share=0.8)
    assert 750 < len(made) < 850
    assert all(fork == [0, 1] for fork in made)


def test_a_fork_has_no_random_opening():
    _, _, games = self_play("hex", 150, {"size": 4}, random_opening=3.0)
    forked = [each for each in games if each.is_fork]
    assert forked and not any((each.steps["kind"] == RANDOM).any() for each in forked)


def test_a_game_that_went_as_expected_is_seldom_forked():
    assert not forks([0, 0, 0], share=0.8) and not forks([1, 1, 1], share=0.0)
    assert 20 < len(forks([0.1, 0, 0], share=0.8)) < 60


@pytest.mark.parametrize("name", ["tritium", "tritt", "trianglos"])
def test_augmented_samples_are_samples_of_the_mirrored_game(name):
    game, config, games = self_play(name, games=60, quick_share=0.0)
    episode = next(each for each in games if each.inherited)
    window, expected = window_of(game, config, [episode]), {}
    played = window.in_order()
    for symmetry in game.symmetries:
        mirrored = episode._replace(actions=symmetry.actions[episode.actions].astype("u2"))
        before, last = replay(game, [mirrored])
        owners = game.public.tally(last)[1][0]
        rows = zip(episode.steps, game.seats(before), *game.observe(before), strict=True)
        for index, (step, seat, planes, mask) in enumerate(rows):
            policy = np.zeros(game.num_actions)
            np.add.at(
                policy, symmetry.actions[step["policy_actions"]], step["policy"] / POLICY_SCALE
            )
            policy += (1 - policy.sum()) * mask / mask.sum()
            ownership = (owners == seat).astype(int) - (owners == 1 - seat)
            targets = np.hstack(
                [mask, policy, played.value[index], played.margin[index], ownership]
            )
            expected.setdefault(planes.tobytes(), []).append(targets)
    batch = window.draw(200, 1000, np.random.default_rng(0))
    assert len({planes.tobytes() for planes in batch.observation}) > len(episode.steps)
    columns = batch.action_mask, batch.policy, batch.value, batch.margin, batch.ownership
    for planes, *targets in zip(batch.observation, *columns, strict=True):
        candidates = expected[planes.tobytes()]
        assert any(np.allclose(np.hstack(targets), each, atol=1e-5) for each in candidates)


def test_the_window_keeps_the_newest_whole_games():
    game, config, games = self_play("hex", games=60)
    window = window_of(game, config, games[:7], games[7:], capacity=100)
    kept = window.episodes()
    assert 100 - 9 < len(window) == sum(len(each.steps) for each in kept) <= 100
    assert_equal(to_tensors(kept, ""), to_tensors(games[-len(kept) :], ""))
    newest = window.draw(50, recent=1, rng=np.random.default_rng(0))
    assert_equal(newest.value, window_of(game, config, games[-1:]).in_order().value[-1])


@pytest.mark.parametrize(
    ("workers", "device", "room", "expected"),
    [
        (1, "cpu", None, Placement(inline=1)),
        (2, "cpu", None, Placement(inline=1, processes=1)),
        (16, "cpu", None, Placement(inline=4, processes=12, learner_threads=4)),
        (8, "cuda", None, Placement(threads=8, learner_on_gpu=True)),
        (None, "cuda", 40, Placement(ray_actors=40, learner_on_gpu=True)),
    ],
)
def test_there_is_one_busy_thread_a_worker(workers, device, room, expected):
    assert place(workers, device, room) == expected


@pytest.mark.parametrize(
    ("cores", "asked", "threads", "games"),
    [
        (2, {}, 2, 32),
        (16, {}, 4, 128),
        (256, {}, 4, 128),
        (16, {"workers": 16}, 16, 32),
        (16, {"selfplay": {"use_spare_cores": False}}, 4, 32),
    ],
)
def test_a_gpu_gets_a_few_threads_with_many_games(monkeypatch, cores, asked, threads, games):
    monkeypatch.setattr("hexzero.selfplay.placement.available_cores", lambda: cores)
    config = resolve({"game": "mosaic", **asked})
    placement = place(config.workers, "cuda")
    used = spend_spare_cores(config, placement)
    assert (placement.threads, used.selfplay.games, used.search) == (threads, games, config.search)


def effort(workers, **settings):
    config = spend_spare_cores(resolve({"game": "mosaic", **settings}), place(workers, "cpu"))
    return config.search.simulations, config.selfplay.games


def test_workers_that_would_outrun_the_learner_search_longer():
    assert effort(1) == effort(2) == effort(4) == (32, 32)
    efforts = [effort(workers) for workers in (4, 16, 64, 256)]
    simulations, games = zip(*efforts, strict=True)
    assert list(simulations) == sorted(set(simulations)) and list(games) == sorted(games)[::-1]


def test_simulations_that_were_asked_for_stand_on_any_machine():
    assert effort(64, search={"simulations": 32}) == (32, 32)
    assert effort(64, selfplay={"use_spare_cores": False}) == (32, 32)
    assert effort(64, search={"simulations": 8}, selfplay={"use_spare_cores": True})[0] > 8


def test_the_default_workers_shrink_to_fit_in_memory(monkeypatch, caplog):
    monkeypatch.setattr("hexzero.selfplay.placement.available_cores", lambda: 64)
    monkeypatch.setattr(memory, "available_memory", lambda: 4e9)
    config = resolve({"game": "hex"})
    workers = memory.place_in_memory(Plan(config.make_game(), config), "cpu").workers
    assert 1 < workers < 64 and f"{workers} workers instead of 64" in caplog.text
    with pytest.raises(HexzeroError, match="goes to workers"):
        memory.place_in_memory(
            Plan(config.make_game(), resolve({"game": "hex", "workers": 64})), "cpu"
        )
