"""Strengths on the Elo scale from the results of matches, and how far they can be trusted."""

from collections.abc import Mapping

import numpy as np

from hexenvs.kernels import Array

Results = Mapping[tuple[int, int], tuple[Array, Array]]
"""For each two players who met, the first's points and the games in each opening."""

ELO = 400 / np.log(10)
_DROP = 2.1
"""In log-likelihood, at an interval's end. With endless games 1.92 would do for 95%."""
_MOST_STEPS, _PRECISION = 200, 1e-4
_ENDS_AT_ONCE = 32  # each takes memory for the square of the players
_TRACE = 1e-3  # of made-up points: they keep the plain likelihood's maximum finite
_WORST_DISPERSION, _PRIOR_VARIANCE = 2.0, 2.0


class BradleyTerry:
    """A fit with Firth's correction, which removes the bias and keeps every strength finite.

    The matches must connect all the players.
    """

    def __init__(self, players: int, results: Results) -> None:
        self._points = np.zeros((players, players))
        for (first, second), (points, games) in results.items():
            self._points[first, second] = points.sum()
            self._points[second, first] = games.sum() - points.sum()
        self.bounds = _chains(self._points)
        """`bounds[i, j]`: whether the games limit how far i can lie below j."""
        self._dispersions = _dispersions(players, results)
        self._strengths = np.zeros(players)
        for _ in range(_MOST_STEPS):
            self._information = _information(self._points, self._strengths)
            self._covariance = _covariance(self._information)
            # The correction gives both sides of a match half of its leverage, as made-up points.
            own = self._covariance.diagonal()
            self._made_up = self._information * (own + own[:, None] - 2 * self._covariance) / 2
            corrected = self._points + self._made_up
            covariance = _covariance(_information(corrected, self._strengths))
            step = covariance @ _gradient(corrected, self._strengths)
            self._strengths += _limited(step)
            if abs(step).max() < _PRECISION**2:
                break

    def elo(self, anchor: int) -> Array:
        return np.asarray(ELO * (self._strengths - self._strengths[anchor]))

    def variance(self, weights: Array) -> Array:
        """Of sums of ratings, in Elo squared, for each row of weights that add up to 0."""
        return np.asarray(ELO**2 * self._variance(weights, self._dispersions))

    def intervals(self, anchor: int) -> Array:
        """(players, 2): the 95% interval of each rating above the anchor's.

        It spans the profile intervals of the plain and the corrected likelihood, since either
        alone is too short on one side where upsets are rare. An end is infinite if no chain of
        points won bounds it.
        """
        players = len(self._points)
        above = np.eye(players) - np.eye(players)[anchor]
        bounded = np.concatenate([self.bounds[:, anchor], self.bounds[anchor]])
        directions = np.concatenate([-above, above])
        wanted = np.flatnonzero(bounded & directions.any(axis=1))
        ends = np.where(bounded, 0.0, np.inf)
        for start in range(0, len(wanted), _ENDS_AT_ONCE):
            batch = wanted[start : start + _ENDS_AT_ONCE]
            ends[batch] = self._furthest(directions[batch])
        return np.asarray(ELO * ends.reshape(2, players).T * (-1, 1) + 0.0)  # 0.0, not -0.0

    def _variance(self, weights: Array, dispersions: Array | float) -> Array:
        influence = weights @ self._covariance
        squares = (influence[..., None] - influence[..., None, :]) ** 2
        return np.asarray((squares * self._information * dispersions).sum(axis=(-2, -1)) / 2)

    def _furthest(self, directions: Array) -> Array:
        """How far the strengths can go along each direction before the results reject them."""
        dispersion = self._variance(directions, self._dispersions) / self._variance(directions, 1)
        effective = self._points / dispersion[:, None, None]
        points = np.stack([effective + _TRACE * self._made_up, effective + self._made_up])
        start = np.broadcast_to(self._strengths, points.shape[:-1])
        best = _log_likelihood(points, _climb(points, start, directions, np.inf))
        ends = _climb(points, start, directions, best - _DROP)
        return np.asarray((np.concatenate([ends, start]) * directions).sum(axis=-1).max(axis=0))


def _climb(points: Array, strengths: Array, directions: Array, level: Array | float) -> Array:
    """Newton's steps to the furthest strengths whose log-likelihood is `level`, or else highest.

    The method is Venzon and Moolgavkar's (1988), for many problems at once.
    """
    for _ in range(_MOST_STEPS):
        covariance = _covariance(_information(points, strengths))
        gradient = _gradient(points, strengths)
        uphill = (covariance @ gradient[..., None])[..., 0]
        outward = (covariance @ directions[..., None])[..., 0]
        peak = _log_likelihood(points, strengths) + (gradient * uphill).sum(axis=-1) / 2
        reach = np.sqrt(2 * np.maximum(peak - level, 0) / (directions * outward).sum(axis=-1))
        step = uphill + reach[..., None] * outward
        strengths = strengths + _limited(step)
        if abs(step).max() < _PRECISION:
            break
    return strengths


def _limited(step: Array) -> Array:
    return np.asarray(step / np.maximum(1, np.ptp(step, axis=-1, keepdims=True) / 2))


def _log_chances(strengths: Array) -> Array:
    return np.asarray(-np.logaddexp(0, strengths[..., None, :] - strengths[..., None]))


def _log_likelihood(points: Array, strengths: Array) -> Array:
    return np.asarray((points * _log_chances(strengths)).sum(axis=(-2, -1)))


def _gradient(points: Array, strengths: Array) -> Array:
    expected = (points + points.swapaxes(-2, -1)) * np.exp(_log_chances(strengths))
    return np.asarray((points - expected).sum(axis=-1))


def _information(points: Array, strengths: Array) -> Array:
    """For each two players, the variance of their points if every game were an independent toss."""
    chances = np.exp(_log_chances(strengths))
    return np.asarray((points + points.swapaxes(-2, -1)) * chances * chances.swapaxes(-2, -1))


def _covariance(information: Array) -> Array:
    """Only differences between strengths are known; the added 1 holds their sum still."""
    identity = np.eye(information.shape[-1])
    return np.linalg.inv(information.sum(axis=-1)[..., None] * identity - information + 1)


def _chains(points: Array) -> Array:
    """Whether a player took points from another, or from one who did, and so on."""
    beats = (points > 0) | np.eye(len(points), dtype=bool)
    for _ in range(len(points).bit_length()):
        beats = beats @ beats
    return np.asarray(beats)


def _dispersions(players: int, results: Results) -> Array:
    """How much each match's points vary between openings, as a multiple of independent tosses.

    Draws and openings that favour a seat make it less than 1, and openings that favour a player
    up to 2. A one-sided match says little, so it leans on the others, and they on the worst case.
    """
    seen, tossed = np.zeros((2, players, players))
    for pair, (points, games) in results.items():
        total, score = games.sum(), points.sum() / games.sum()
        seen[pair] = ((points - score * games) ** 2).sum()
        tossed[pair] = score * (1 - score) * (games * (total - games)).sum() / max(1, total - 1)
    usual = (seen.sum() + _PRIOR_VARIANCE * _WORST_DISPERSION) / (tossed.sum() + _PRIOR_VARIANCE)
    each = (seen + seen.T + _PRIOR_VARIANCE * max(1, usual)) / (tossed + tossed.T + _PRIOR_VARIANCE)
    return np.asarray(np.minimum(each, _WORST_DISPERSION))
