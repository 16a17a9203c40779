"""Games written down: our JSON Lines format, typed move lists, and Abstract Play's."""

from hexenvs.records.files import (
    MAX_BYTES,
    SkippedGameWarning,
    parse_records,
    read_records,
    split_records,
)
from hexenvs.records.record import GameRecord, Result, first_problem

__all__ = [
    "MAX_BYTES",
    "GameRecord",
    "Result",
    "SkippedGameWarning",
    "first_problem",
    "parse_records",
    "read_records",
    "split_records",
]
