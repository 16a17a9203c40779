"""Each game's rules, stated as plainly as possible, with nothing shared with the package.

A game has `seat`, `over`, `winner`, `moves()` and `play(move)`. `moves()` maps the notation of each
legal move to what `play` needs.
"""

from plain_rules.hex import Hex
from plain_rules.mosaic import Mosaic
from plain_rules.trianglos import Trianglos
from plain_rules.tritium import Tritium
from plain_rules.tritt import Tritt

GAMES = {"tritium": Tritium, "tritt": Tritt, "mosaic": Mosaic, "trianglos": Trianglos, "hex": Hex}
