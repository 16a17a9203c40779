"""Networks, and the back ends that run them. `hexzero.nn.blocks` is the public part."""
