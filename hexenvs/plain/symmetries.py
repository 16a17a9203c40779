"""The symmetries of a board that a game's rules respect."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

import numpy as np

from hexenvs.compiled import HEADER, ONGOING, RESULT_BYTE, Array
from hexenvs.game import Game, random_actions
from hexenvs.game.masks import nth_legal
from hexenvs.game.unchecked import unchecked
from hexenvs.plain.fields import Touches
from hexenvs.plain.state import Layout
from hexenvs.symmetry import SIDES, Motion, Symmetry, board_motions

GAMES = 1000
_OBSERVED_GAMES = 32


class _Trial:
    """The images of a batch of games under one motion."""

    def __init__(self, game: Game, motion: Motion) -> None:
        self.motion, self.symmetry = motion, game._symmetry(motion)
        self.positions = game.start(GAMES)


def respected_motions(game: Game, layout: Layout) -> list[Motion]:
    """Those under which the images of many random games differ in nothing from the games."""
    identity, *trials = _candidates(game, layout)
    rules, rng, positions = unchecked(game), np.random.default_rng(0), identity.positions
    opening = True
    while trials and len(positions):
        masks = rules.legal(positions)
        legal, seen = np.nonzero(masks), rules.observe(positions[:_OBSERVED_GAMES])[0]
        trials = [trial for trial in trials if _offers_the_same(game, trial, legal, seen)]
        actions = _each_in_turn(masks) if opening else random_actions(masks, rng)
        rules.step(positions, actions)
        going, opening = positions[:, RESULT_BYTE] == ONGOING, False
        tally = rules.tally(positions[~going])
        for trial in trials:
            rules.step(trial.positions, trial.symmetry.actions[actions])
        trials = [trial for trial in trials if _ends_the_same(game, trial, positions, tally)]
        for trial in trials:
            trial.positions = trial.positions[going]
        positions = positions[going]
    distinct = {_key(trial.symmetry, identity.symmetry): trial for trial in trials[::-1]}
    distinct.pop(_key(identity.symmetry, identity.symmetry), None)
    kept = [identity, *(trial for trial in trials if trial in distinct.values())]
    # If two of them make one that failed, the games have missed a difference.
    keys = {_key(trial.symmetry, identity.symmetry) for trial in kept}
    closed = all(_key(one.symmetry, other.symmetry) in keys for one, other in product(kept, kept))
    return [trial.motion for trial in (kept if closed else kept[:1])]


def _candidates(game: Game, layout: Layout) -> Iterator[_Trial]:
    mirrored = dict(zip(SIDES, SIDES[::-1], strict=True))
    is_handed = any(name.endswith(SIDES) for name in game.action_planes.names + game.planes.names)
    for cells, labels in board_motions(game.board):
        for hands in ({}, mirrored)[: 1 + is_handed]:
            with suppress(ValueError):  # a zone or a label has no image
                yield _Trial(game, Motion(cells, labels | hands | _zone_labels(layout, cells)))


def _zone_labels(layout: Layout, cells: Array) -> dict[str, str]:
    labels = {}
    for name, field in layout.fields.items():
        if isinstance(field, Touches) and not field.hidden:
            for index, zone in enumerate(field.zones):
                image = frozenset(cells[list(zone)].tolist())
                labels[f"{name}_{index}"] = str(
                    index if image == zone else field.zones.index(image)
                )
    return labels


def _each_in_turn(masks: Array) -> Array:
    return nth_legal(masks, np.arange(len(masks)) % np.count_nonzero(masks, axis=1))


def _offers_the_same(game: Game, trial: _Trial, legal: tuple[Array, ...], seen: Array) -> bool:
    rules, symmetry = unchecked(game), trial.symmetry
    masks, (games, actions) = rules.legal(trial.positions), legal
    if np.count_nonzero(masks) != len(games) or not masks[games, symmetry.actions[actions]].all():
        return False
    planes = rules.observe(trial.positions[:_OBSERVED_GAMES])[0]
    return np.array_equal(planes, symmetry.observation(seen, channels_first=False))


def _ends_the_same(game: Game, trial: _Trial, positions: Array, tally: tuple[Array, Array]) -> bool:
    if not np.array_equal(trial.positions[:, : len(HEADER)], positions[:, : len(HEADER)]):
        return False
    scores, owners = unchecked(game).tally(trial.positions[positions[:, RESULT_BYTE] != ONGOING])
    return np.allclose(scores, tally[0]) and np.array_equal(
        owners[:, trial.symmetry.cells], tally[1]
    )


def _key(first: Symmetry, then: Symmetry) -> bytes:
    return bytes(then.actions[first.actions].tobytes())
