"""The answers to the play page. It sends the whole game each time, and every move is checked."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

import hexenvs
from hexenvs import Game
from hexenvs.authoring import Gesture, Number
from hexenvs.kernels import ONGOING, RESULT_BYTE, REWARDS, SEAT_BYTE, Array
from hexenvs.pictures import UNIT, frame, to_svg
from hexenvs.records import GameRecord, parse_records
from hexzero.agents.agent import Agent
from hexzero.agents.players import has_pretrained, load_agent, model_of, split_player
from hexzero.errors import HexzeroError
from hexzero.play.etiquette import accepts_draw, choose_move

MAX_SIMULATIONS = 10_000
_STANDARD = (
    "pretrained@64",
    "pretrained@0",
    "pretrained@16",
    "pretrained@1000",
    "uct@1000",
    "random",
)
_ANALYSTS = {"pretrained": "pretrained@400", "other": "uct@1000"}
_BEST_MOVES = 5
_HISTORY_SIMULATIONS = 8
_MAX_HISTORY = 400


class Query(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")
    record: dict[str, Any]
    opponent: str = ""
    """One of the names that `setup` lists. It is looked up, and never opened."""
    seat: int = Field(0, ge=0, le=1)
    """The opponent's."""
    text: str = ""

    def game_record(self) -> GameRecord:
        return GameRecord.from_json(self.record)


class Table:
    def __init__(self, game: Game, opponents: Sequence[str], seat: int) -> None:
        self._game, self._seat = game, seat
        self._agents: dict[str, Agent] = {}
        self._offered: dict[str, list[str]] = {}
        own = [player for player in opponents if player != "person"]
        for player in own:
            if self._agent(player).simulations > MAX_SIMULATIONS:
                raise HexzeroError(f"the page allows at most {MAX_SIMULATIONS} simulations")
        for game_id in hexenvs.available_games():
            players = [player for player in (*own, *_STANDARD) if _plays(player, game_id)]
            self._offered[game_id] = list(dict.fromkeys(players))
        self._first_opponent = opponents[0] if opponents else self._offered[game.id][0]

    def _agent(self, player: str, game: Game | None = None) -> Agent:
        game = game or self._game
        key = f"{game.id} {player}" if split_player(player)[0] == "pretrained" else player
        if key not in self._agents:
            self._agents[key] = load_agent(player, game=game if key != player else None)
        return self._agents[key]

    def _opponent(self, query: Query, record: GameRecord) -> Agent:
        if query.opponent not in self._offered[record.game.id]:
            raise ValueError("that opponent is not on offer for this game")
        if record.result:
            raise ValueError("the game is over")
        return self._agent(query.opponent, record.game)

    def setup(self) -> dict[str, Any]:
        games = {
            game_id: {
                "title": kind.title,
                "credit": kind.credit,
                "rules": kind.rules_paragraphs(),
                "drawByAgreement": kind.draw_by_agreement,
                "opponents": self._offered[game_id],
                "options": {
                    name: {"default": option.default}
                    | (
                        {"low": option.low, "high": option.high}
                        if isinstance(option, Number)
                        else {}
                    )
                    for name, option in kind.known_options.items()
                },
            }
            for game_id, kind in hexenvs.available_games().items()
        }
        game = self._game
        first = {"game": game.id, "options": game.chosen_options, "opponent": self._first_opponent}
        return {"games": games, "first": first | {"seat": self._seat}}

    def view(self, query: Query) -> dict[str, Any]:
        return _view(query.game_record())

    def reply(self, query: Query) -> dict[str, Any]:
        record = query.game_record()
        return _view(record.after(choose_move(self._opponent(query, record), record)))

    def draw(self, query: Query) -> dict[str, Any]:
        record = query.game_record()
        return {"accepted": accepts_draw(self._opponent(query, record), record, query.seat)}

    def load(self, query: Query) -> dict[str, Any]:
        """The first game in a file's text. A plain move list is of the game on the board."""
        return _view(parse_records(query.text.removeprefix("\ufeff"), query.game_record().game)[0])

    def analyse(self, query: Query) -> dict[str, Any]:
        """Values and ownership are from seat 0's side."""
        record = query.game_record()
        game, positions = record.game, record.positions()
        analyst = self._analyst(query, game)
        steps = np.unique(np.linspace(0, len(positions) - 1, _MAX_HISTORY).round().astype(int))
        values = _values(analyst.with_simulations(_HISTORY_SIMULATIONS), game, positions[steps])
        best, ownership = [], None
        if positions[-1, RESULT_BYTE] == ONGOING:
            side = 1 - 2 * int(positions[-1, SEAT_BYTE])
            decision = analyst.decide(game, positions[-1:])
            policy, values[-1] = decision.policy[0], side * decision.value[0]
            ranked = dict.fromkeys([int(decision.actions[0]), *np.argsort(-policy).tolist()])
            best = [
                {
                    "move": game.format_move(positions[-1], action),
                    "cell": action % game.board.cells if action < game.first_special else None,
                    "share": float(policy[action]),
                }
                for rank, action in enumerate(list(ranked)[:_BEST_MOVES])
                if rank == 0 or policy[action] >= 0.005
            ]
            if (owners := analyst.ownership(game, positions[-1:])) is not None:
                ownership = (side * owners[0]).tolist()
        history = {"steps": steps.tolist(), "values": values.tolist()}
        return {"analyst": analyst.name, "best": best, "ownership": ownership, **history}

    def _analyst(self, query: Query, game: Game) -> Agent:
        """The user's own network if that is the opponent, and otherwise the strongest at hand."""
        name = (
            split_player(query.opponent)[0] if query.opponent in self._offered[game.id] else "uct"
        )
        if name not in ("random", "uct", "pretrained"):
            return self._agent(query.opponent, game).with_simulations(400)
        return self._agent(_ANALYSTS["pretrained" if has_pretrained(game.id) else "other"], game)


def _plays(player: str, game_id: str) -> bool:
    name, _ = split_player(player)
    if name == "pretrained":
        return has_pretrained(game_id)
    return name in ("random", "uct") or model_of(name).game.id == game_id


def _values(agent: Agent, game: Game, positions: Array) -> Array:
    values = REWARDS[positions[:, RESULT_BYTE], 0]
    if (going := positions[:, RESULT_BYTE] == ONGOING).any():
        sides = np.where(positions[going, SEAT_BYTE], -1, 1)
        values[going] = sides * agent.decide(game, positions[going]).value
    return np.asarray(values)


def _view(record: GameRecord) -> dict[str, Any]:
    game, positions = record.game, record.positions()
    canvas, fields = frame(record, positions, len(record.actions)), game.fields(positions[-1])
    legal = []
    for action in [] if record.result else game.legal(positions[-1:])[0].nonzero()[0].tolist():
        tool, cells = Gesture("", ())
        if action < game.first_special:
            tool, cells = game.gesture(fields, *divmod(action, game.board.cells))
        clicks = [sorted(click) if isinstance(click, frozenset) else [click] for click in cells]
        legal.append(
            {"move": game.format_move(positions[-1], action), "tool": tool, "clicks": clicks}
        )
    return {
        "line": record.to_line(),
        "outcome": record.outcome,
        "seats": positions[:, SEAT_BYTE].tolist(),
        "colours": game.seats(fields),
        "legal": legal,
        "svg": to_svg(canvas),
        "unit": UNIT,
        "cells": [
            {"name": name, "x": x * UNIT, "y": y * UNIT}
            for name, (x, y) in zip(game.board.names, canvas.centres, strict=True)
        ],
    }
