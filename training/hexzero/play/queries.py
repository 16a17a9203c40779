"""What the page sends. It holds the game, so each query carries all of it."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from hexenvs.records import GameRecord

Json = dict[str, Any]


class Query(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class GameQuery(Query):
    record: Json

    def game_record(self) -> GameRecord:
        """Checks every move."""
        return GameRecord.from_json(self.record)


class OpponentQuery(GameQuery):
    opponent: str = ""
    """A name that `setup` lists, or by default the one in the record. It is never opened."""
    seat: int = Field(0, ge=0, le=1)
    """The opponent's."""
    text: str = ""


class PositionQuery(GameQuery):
    variation: list[str] | None = None
    """Moves from the start, in place of the record's."""
    step: int = Field(ge=0)
    """How many moves have been played."""

    def line(self, record: GameRecord) -> GameRecord:
        line = record
        if self.variation is not None:
            line = GameRecord.of(record.game, self.variation, record.players)
        if self.step > len(line.moves):
            raise ValueError(f"there is no move {self.step}: the game has {len(line.moves)}")
        return line


class ClicksQuery(PositionQuery):
    tool: str
    cells: list[int] = Field(min_length=1, max_length=100)


class FileQuery(Query):
    upload: str
    first: int = Field(ge=0)
