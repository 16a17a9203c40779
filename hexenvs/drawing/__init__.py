"""Pictures. A game paints shapes once, and SVG and pixels are both drawn from them."""
