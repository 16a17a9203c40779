"""`python -m hexzero`."""

from hexzero.cli import main

main()
