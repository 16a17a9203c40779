"""What an agent decides in a game against a person: its move, and whether to take a draw."""

from hexenvs.kernels import SEAT_BYTE
from hexenvs.records import GameRecord
from hexzero.agents.agent import Agent

_VARIED_STEPS = 4
_CONTENT_WITH_DRAW = 0.1


def choose_move(agent: Agent, record: GameRecord) -> int:
    """The opening varies, so that one line does not win every game."""
    varied = len(record.actions) < _VARIED_STEPS
    return int(agent.decide(record.game, record.positions()[-1:], varied=varied).actions[0])


def accepts_draw(agent: Agent, record: GameRecord, its_seat: int) -> bool:
    position = record.positions()[-1:]
    value = agent.decide(record.game, position).value[0]
    return bool((value if position[0, SEAT_BYTE] == its_seat else -value) <= _CONTENT_WITH_DRAW)
