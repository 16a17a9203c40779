"""Games written as plain functions of one position; see docs/authoring.md.

`game.py` is what an author subclasses, and `referee.py` derives the batch kernels from it. Both run
as Python on a `State`. `program.py` compiles the same functions, with `views.py` standing in for
the game, its board and the state.
"""
