"""The answers to the play page, which sends its whole game with each query."""

import json
import secrets
from collections.abc import Callable, Sequence

import hexenvs
from hexenvs import Game
from hexenvs.authoring import Number, Switch
from hexenvs.kernels import SEAT_BYTE
from hexenvs.records import MAX_BYTES, GameRecord, split_records
from hexzero.agents.agent import Agent
from hexzero.play import library, review, views
from hexzero.play.opponents import PERSON, Opponents, levels
from hexzero.play.queries import ClicksQuery, FileQuery, GameQuery, Json, PositionQuery, Query
from hexzero.play.wording import headline, name_sides

_NETWORK_SIMULATIONS, _UCT_SIMULATIONS = 400, 10_000
_GAMES_A_PAGE = 50
_USUAL_HELP = {
    "size": "Of the board.",
    "pie": "The second player may take over the first move.",
}


class Study:
    def __init__(
        self, game: Game, players: Sequence[str], seat: int, command: Callable[..., str]
    ) -> None:
        """The page opens on `game`, with the person in `seat` against the first of `players`."""
        self.game, self.first_opponent, self.seat = game, players[0], seat
        self.opponents = Opponents(game, players, command)
        self._uploads: dict[str, list[Callable[[], GameRecord]]] = {}

    def menu(self, query: Query) -> Json:
        games = {
            game_id: describe_game(kind)
            | {
                "opponents": [self._offer(n, game_id) for n in self.opponents.offered(game_id)],
                "options": {
                    name: describe_option(option)
                    | {"help": option.help or _USUAL_HELP.get(name, "")}
                    for name, option in kind.known_options.items()
                },
            }
            for game_id, kind in hexenvs.available_games().items()
        }
        opponent = self.opponents.find(self.first_opponent, self.game.id)
        players = [PERSON, opponent.name if opponent else PERSON][:: 1 - 2 * self.seat]
        first = _as_json(GameRecord.of(self.game, [], players))
        return {"games": games, "first": first, "maxFileBytes": MAX_BYTES}

    def _offer(self, player: str, game_id: str) -> Json:
        strength = next((word for word, name in levels(game_id).items() if name == player), None)
        return {
            "player": player,
            "strength": strength,
            "name": strength or player,
            "label": f"{strength} ({player})" if strength else f"Yours: {player}",
            "usual": strength == ("Expert" if "Expert" in levels(game_id) else "Strongest"),
        }

    def position(self, query: PositionQuery) -> Json:
        record = query.game_record()
        game, line, positions = record.game, query.line(record), record.positions()
        opponent, seat, notes = self.opponents.seating(record)
        return views.position_view(line, query.step) | {
            "record": _as_json(record),
            "chosenOptions": game.chosen_options,
            "seats": positions[:, SEAT_BYTE].tolist(),
            "variationSeats": query.variation and line.positions()[:, SEAT_BYTE].tolist(),
            "finalSides": views.sides_of(game, positions[-1]),
            "opponent": opponent and self._offer(opponent.name, game.id),
            "seat": seat,
            "notes": notes,
        }

    def explain(self, query: ClicksQuery) -> Json:
        line = query.line(query.game_record())
        game, position = line.game, line.positions()[query.step]
        if not all(0 <= cell < game.board.cells for cell in query.cells):
            raise ValueError(f"cells go from 0 to {game.board.cells - 1}")
        reason = game.broken_gesture(position, query.tool, query.cells)
        return {"reason": name_sides(reason, game.side_names(game.fields(position)))}

    def lessons(self, query: GameQuery) -> Json:
        game = query.game_record().game
        return {"lessons": views.lessons_of(game), "own": bool(game.lessons)}

    def _analyst(self, record: GameRecord) -> Agent:
        opponent = self.opponents.seating(record).opponent
        return self.opponents.analyst(
            record.game.id, opponent, _NETWORK_SIMULATIONS, _UCT_SIMULATIONS
        )

    def candidates(self, query: PositionQuery) -> Json:
        record = query.game_record()
        game, analyst = record.game, self._analyst(record)
        position = query.line(record).positions()[query.step]
        return {
            "analyst": analyst.name,
            "caveat": analyst.caveat(game),
            "moves": review.candidates(analyst, game, position),
            "ownership": review.ownership(analyst, game, position),
        }

    def review(self, query: PositionQuery) -> Json:
        line = query.line(query.game_record())
        return {"judgements": review.judge(self._analyst(line), line, query.step)}

    def upload(self, content: bytes, like: GameQuery) -> Json:
        """Only the latest file is held, and its games are checked as they are asked for."""
        token = secrets.token_hex(8)
        self._uploads = {token: split_records(content, like.game_record().game)}
        return {"upload": token}

    def file_games(self, query: FileQuery) -> Json:
        if not (readers := self._uploads.get(query.upload)):
            raise ValueError("the server no longer holds it; load it again")
        games = [_summary(read) for read in readers[query.first : query.first + _GAMES_A_PAGE]]
        return {"count": len(readers), "pageSize": _GAMES_A_PAGE, "games": games}

    def keep(self, game: library.KeptGame) -> Json:
        library.keep(game)
        return {}

    def kept(self, query: Query) -> Json:
        return {"games": [game.model_dump() for game in library.kept_games()]}


def describe_game(kind: type[Game]) -> Json:
    return {
        "title": kind.title,
        "credit": kind.credit,
        "rules": kind.rules_paragraphs(),
        "drawByAgreement": kind.draw_by_agreement,
    }


def describe_option(option: Number | Switch) -> Json:
    limits = {"low": option.low, "high": option.high} if isinstance(option, Number) else {}
    return {"default": option.default, **limits}


def _as_json(record: GameRecord) -> Json:
    fields: Json = json.loads(record.to_line())
    return fields


def _summary(read: Callable[[], GameRecord]) -> Json:
    try:
        record = read()
    except ValueError as error:
        return {"problem": name_sides(str(error))}
    outcome = headline(record, record.positions()[-1])
    return {"record": _as_json(record), "title": record.game.title, "outcome": outcome}
