"""A game by typed moves."""

from collections.abc import Callable

from hexenvs import Game
from hexenvs.kernels import SEAT_BYTE
from hexenvs.pictures import draw_text
from hexenvs.records import GameRecord, Result
from hexzero.agents.agent import Agent
from hexzero.play.etiquette import accepts_draw, choose_move

_HELP = "Type a move, or one of: moves, undo, resign, draw, rules, quit."


def play_in_terminal(
    game: Game, opponent: Agent | None, seat: int, on_change: Callable[[GameRecord], None]
) -> None:
    """With no opponent, two people share the keyboard."""
    names = ["person", opponent.name if opponent else "person"][:: 1 - 2 * seat]
    record, shown = GameRecord.of(game, [], names), None
    turns: list[GameRecord] = []
    print(_HELP)
    while record.result is None:
        position = record.positions()[-1]
        if opponent and position[SEAT_BYTE] != seat:
            record = record.after(choose_move(opponent, record))
            print(f"{opponent.name} plays {record.moves[-1]}")
        else:
            if shown is not record:
                print(f"\n{draw_text(game, position)}")
                shown = record
            try:
                text = input(f"seat {position[SEAT_BYTE]}> ").strip()
            except EOFError:
                return
            if text.lower() == "quit":
                return
            try:
                record = _obey(text, record, turns, opponent, 1 - seat)
            except ValueError as error:
                print(error)
        on_change(record)
    print(f"\n{draw_text(game, record.positions()[-1])}\nResult: {record.outcome}")


def _obey(
    text: str, record: GameRecord, turns: list[GameRecord], opponent: Agent | None, its_seat: int
) -> GameRecord:
    game, position = record.game, record.positions()[-1]
    match text.lower():
        case "" | "help" | "?":
            print(_HELP)
        case "moves":
            legal = game.legal(position[None])[0].nonzero()[0].tolist()
            print(*(game.format_move(position, action) for action in legal))
        case "rules":
            print(*game.rules_paragraphs(), sep="\n\n")
        case "undo":
            if not turns:
                raise ValueError("There is nothing to undo.")
            return turns.pop()
        case "resign":
            return record.conceded("resignation")
        case "draw":
            agreed = Result(winner=None, reason="agreement")
            drawn = GameRecord.of(game, record.actions, record.players, agreed)
            if opponent and not accepts_draw(opponent, record, its_seat):
                raise ValueError(f"{opponent.name} plays on.")
            return drawn
        case _:
            after = record.after(game.parse_move(position, text))
            turns.append(record)
            return after
    return record
