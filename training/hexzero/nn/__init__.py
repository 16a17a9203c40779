"""The network, and the compiled convolution that makes it quick on a CPU."""
