"""The routes that programs may rely on. Unlike the page's own, their answers keep their form."""

import numpy as np

import hexenvs
from hexenvs import Game
from hexenvs.kernels import SEAT_BYTE
from hexenvs.pictures import UNIT, frame, to_svg
from hexenvs.records import GameRecord, split_records
from hexzero.agents.agent import Agent
from hexzero.play.decisions import accepts_draw, choose_move
from hexzero.play.opponents import built_in_plays
from hexzero.play.queries import Json, OpponentQuery
from hexzero.play.review import ownership, search
from hexzero.play.study import Study, describe_game, describe_option
from hexzero.play.views import legal_moves

_STANDARD = (*(f"pretrained@{count}" for count in (64, 0, 16, 1000)), "uct@1000", "random")
_BEST_MOVES, _LEAST_SHARE = 5, 0.005
_MAX_HISTORY = 400


class ReleasedRoutes:
    def __init__(self, study: Study) -> None:
        self._study, self._opponents = study, study.opponents

    def _listed(self, game_id: str) -> list[str]:
        own = [own.typed for own in self._opponents.own_for(game_id)]
        standard = [player for player in _STANDARD if built_in_plays(player, game_id)]
        return list(dict.fromkeys([*own, *standard]))

    def _named(self, name: str, game: Game) -> Agent | None:
        return self._opponents.find(name, game.id) if name in self._listed(game.id) else None

    def _opponent(self, query: OpponentQuery, record: GameRecord) -> Agent:
        if query.opponent:
            opponent = self._named(query.opponent, record.game)
        else:
            opponent = self._opponents.seating(record).opponent
        if not opponent:
            raise ValueError("that opponent is not on offer for this game")
        if record.result:
            raise ValueError("the game is over")
        return opponent

    def setup(self) -> Json:
        games = {
            game_id: describe_game(kind)
            | {
                "opponents": self._listed(game_id),
                "options": {n: describe_option(each) for n, each in kind.known_options.items()},
            }
            for game_id, kind in hexenvs.available_games().items()
        }
        study = self._study
        first: Json = {"game": study.game.id, "options": study.game.chosen_options}
        first |= {"opponent": study.first_opponent, "seat": study.seat}
        return {"games": games, "first": first}

    def view(self, query: OpponentQuery) -> Json:
        return _view(query.game_record())

    def reply(self, query: OpponentQuery) -> Json:
        record = query.game_record()
        return _view(record.after(choose_move(self._opponent(query, record), record)))

    def draw(self, query: OpponentQuery) -> Json:
        record = query.game_record()
        return {"accepted": accepts_draw(self._opponent(query, record), record, query.seat)}

    def load(self, query: OpponentQuery) -> Json:
        """The first game in a file's text. A plain move list is of the game in the query."""
        return _view(split_records(query.text, query.game_record().game)[0]())

    def analyse(self, query: OpponentQuery) -> Json:
        """Values and ownership are from seat 0's side."""
        record = query.game_record()
        game, positions = record.game, record.positions()
        opponent = self._named(query.opponent, game)
        if query.opponent.startswith("pretrained"):
            opponent = None
        analyst = self._opponents.analyst(game.id, opponent, network=400, uct=1000)
        quick = self._opponents.analyst(game.id, opponent, network=8, uct=1000)
        steps = np.unique(np.linspace(0, len(positions) - 1, _MAX_HISTORY).round().astype(int))
        ((worth, analysis),) = search(analyst, game, positions[-1:])
        earlier = [each.value for each, _ in search(quick, game, positions[steps[:-1]])]
        best = []
        if analysis:
            ranked = dict.fromkeys([analysis.action, *np.argsort(-analysis.policy).tolist()])
            best = [
                {
                    "move": game.format_move(positions[-1], action),
                    "cell": action % game.board.cells if action < game.first_special else None,
                    "share": float(analysis.policy[action]),
                }
                for rank, action in enumerate(list(ranked)[:_BEST_MOVES])
                if rank == 0 or analysis.policy[action] >= _LEAST_SHARE
            ]
        return {
            "analyst": analyst.name,
            "best": best,
            "ownership": analysis and ownership(analyst, game, positions[-1]),
            "steps": steps.tolist(),
            "values": [*earlier, worth.value],
        }


def _view(record: GameRecord) -> Json:
    game, positions = record.game, record.positions()
    canvas = frame(record, positions, len(record.actions))
    return {
        "line": record.to_line(),
        "outcome": record.outcome,
        "seats": positions[:, SEAT_BYTE].tolist(),
        "colours": game.seats(game.fields(positions[-1])),
        "legal": [] if record.result else legal_moves(game, positions[-1]),
        "svg": to_svg(canvas),
        "unit": UNIT,
        "cells": [
            {"name": name, "x": x * UNIT, "y": y * UNIT}
            for name, (x, y) in zip(game.board.names, canvas.centres, strict=True)
        ],
    }
