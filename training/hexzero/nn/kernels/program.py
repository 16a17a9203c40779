"""A graph laid out for the interpreter: its weights packed, and its matrices given places."""

from collections import defaultdict

import numpy as np

from hexenvs.kernels import Array, in_parts
from hexzero.errors import DivergenceError
from hexzero.nn.kernels import quantised
from hexzero.nn.kernels.convolution import tap_table
from hexzero.nn.kernels.graph import ELEMENT_BITS, Graph, Kind, Node
from hexzero.nn.kernels.interpreter import ALIGNMENT, STEP, run
from hexzero.nn.kernels.quantised import LANES, RUN, WORD
from hexzero.nn.kernels.target import TARGET
from hexzero.nn.kernels.tiles import FLOAT_BYTES

_FEWEST_FOR_A_THREAD = 8


def _round_up(count: int, multiple: int) -> int:
    return count + -count % multiple


def _stride(node: Node) -> int:
    return _round_up(node.channels, LANES) * FLOAT_BYTES


def _padded(array: Array, *multiples: int) -> Array:
    padded = np.zeros(list(map(_round_up, array.shape, multiples)), array.dtype)
    padded[tuple(map(slice, array.shape))] = array
    return padded


class _Assembler:
    def __init__(self, graph: Graph, in_bytes: bool, fine_stem: bool) -> None:
        self._nodes, self._board, self._in_bytes = graph.nodes, graph.board, in_bytes
        self.constants = bytearray(ALIGNMENT)
        # The workspace starts with zeros, which stand for padding and for cells off the board.
        self.zero_bytes = self.workspace_bytes = _round_up(
            max(map(_stride, graph.nodes)), ALIGNMENT
        )
        self._places = np.zeros(len(graph.nodes), np.int64)
        self._free: dict[int, list[int]] = defaultdict(list)
        self._sizes: dict[int, int] = {}
        last_reader = {len(graph.nodes) - 1: len(graph.nodes)}
        for index in reversed(range(len(graph.nodes))):
            if index in last_reader:
                last_reader = dict.fromkeys(self._reads(graph.nodes[index]), index) | last_reader
        steps = []
        for index in sorted(last_reader):
            node = graph.nodes[index]
            if node.kind == Kind.CONSTANT:
                assert node.array is not None
                self._places[index] = self._constant(_padded(node.array, 1, LANES))
                continue
            self._places[index] = self._allocate(node.rows * _stride(node))
            fields = {"target": self._places[index]} | self._fields(node)
            parts = (
                self._in_two(node, fields) if fine_stem and self._reads_bytes(node) else [fields]
            )
            steps += [tuple(part.get(name, 0) for name in STEP.names or ()) for part in parts]
            for source in set(self._reads(node)):
                if last_reader[source] == index and self._places[source] > 0:
                    self._release(int(self._places[source]))
        self.steps = np.array(steps, STEP)

    def _reads_bytes(self, node: Node) -> bool:
        """Whether this is a convolution that takes the observation as it comes."""
        eight_bit = self._in_bytes and node.kind == Kind.CONVOLUTION
        return eight_bit and self._nodes[node.inputs[0]].kind == Kind.PLANES

    def _reads(self, node: Node) -> tuple[int, ...]:
        return node.inputs[1:] if self._reads_bytes(node) else node.inputs

    def _allocate(self, size: int) -> int:
        size = _round_up(size, ALIGNMENT)
        if self._free[size]:
            return self._free[size].pop()
        self._sizes[self.workspace_bytes] = size
        self.workspace_bytes += size
        return self.workspace_bytes - size

    def _release(self, place: int) -> None:
        self._free[self._sizes[place]].append(place)

    def _constant(self, array: Array) -> int:
        place = len(self.constants)
        self.constants += array.tobytes() + bytes(-array.nbytes % ALIGNMENT)
        return -place

    def _fields(self, node: Node) -> dict[str, float]:
        fields: dict[str, float] = {
            "kind": node.kind,
            "rows": node.rows,
            "channels": node.channels,
            "stride": _stride(node),
            "floor": 0 if node.relu else -np.inf,
        }
        if node.kind == Kind.GATHER:
            return fields | self._table(self._gathered(node))
        for name, index in zip(("source", "other", "residual"), node.inputs, strict=False):
            operand = self._nodes[index]
            fields[name] = self._places[index]
            fields[f"{name}_stride"] = _stride(operand) if operand.rows > 1 else 0
        if node.kind in (Kind.SUM, Kind.MAXIMUM):
            fields["depth"] = self._nodes[node.inputs[0]].rows
        elif node.kind == Kind.NORMALISE:
            fields["epsilon"] = float(np.asarray(node.array))
        elif node.kind == Kind.CONVOLUTION and self._in_bytes:
            fields |= self._byte_layer(node)
        elif node.array is not None:
            weights = _padded(node.array, 1, 2, LANES)
            fields["weights"] = self._constant(weights)
            fields["table_length"], fields["depth"], _ = weights.shape
        return fields

    def _in_two(self, node: Node, fields: dict[str, float]) -> list[dict[str, float]]:
        """The step, and another that adds what rounding took from its weights."""
        assert node.array is not None
        lost = quantised.lost_in_rounding(_padded(node.array, 1, RUN, LANES))
        rest = self._byte_layer(node._replace(array=lost[:, : node.array.shape[1]]))
        no_bias = self._constant(np.zeros(_stride(node), np.uint8))
        second = fields | rest | {"other": no_bias, "residual": fields["target"]}
        return [fields | {"floor": -np.inf}, second]

    def _table(self, table: Array) -> dict[str, float]:
        return {"table": self._constant(table), "table_length": table.size}

    def _gathered(self, node: Node) -> Array:
        """Where each element is, in floats from the start of the workspace."""
        assert node.array is not None
        sources, elements = node.array >> ELEMENT_BITS, node.array & (1 << ELEMENT_BITS) - 1
        channels = np.array([each.channels for each in self._nodes])[sources]
        rows, columns = np.divmod(elements, channels)
        starts = self._places[sources] // FLOAT_BYTES + rows * (channels + -channels % LANES)
        return _padded((starts + columns).astype(np.int32), 1, LANES)

    def _byte_layer(self, node: Node) -> dict[str, float]:
        assert node.array is not None
        taps, depth, _ = node.array.shape
        stride = _round_up(depth, WORD if self._reads_bytes(node) else LANES)
        words, scales = quantised.pack(_padded(node.array, 1, RUN, LANES))
        grid_bytes = quantised.grid_bytes(self._board, stride)
        grid = self._allocate(grid_bytes)
        self._release(grid)
        return self._table(quantised.run_offsets(self._board, taps, depth, stride)) | {
            "source": 0 if self._reads_bytes(node) else self._places[node.inputs[0]],
            "depth": depth,
            "weights": self._constant(words),
            "scales": self._constant(scales),
            "centre_runs": -(-depth // RUN),
            "grid": grid,
            "grid_bytes": grid_bytes,
            "grid_stride": stride,
        }


class Program:
    """It never changes, and each call has a workspace of its own."""

    def __init__(self, graph: Graph, *, exact: bool, fine_stem: bool = False) -> None:
        """`fine_stem` gives the weights that read the planes 16 bits, at twice their cost."""
        self._actions, self._has_margin = graph.num_actions, graph.has_margin
        in_bytes = not exact and TARGET.add_products is not None
        board, assembled = graph.board, _Assembler(graph, in_bytes, fine_stem)
        memory = np.empty(len(assembled.constants) + ALIGNMENT, np.uint8)
        constants = memory[-memory.ctypes.data % ALIGNMENT :][: len(assembled.constants)]
        constants[:] = np.frombuffer(assembled.constants, np.uint8)
        self._arguments = (
            assembled.steps,
            constants,
            assembled.zero_bytes,
            assembled.workspace_bytes,
            tap_table(board),
            board.slots.astype(np.int32),
            quantised.bordered_slots(board),
        )

    def __call__(self, planes: Array) -> tuple[Array, Array, Array | None]:
        """Logits, values and any margins, of contiguous int8 observations."""
        logits = np.empty((len(planes), self._actions), np.float32)
        values, margins = np.empty((2, len(planes)), np.float32)

        def run_part(part: slice) -> bool:
            return run(*self._arguments, planes[part], logits[part], values[part], margins[part])

        if not all(in_parts(run_part, len(planes), _FEWEST_FOR_A_THREAD)):
            raise DivergenceError("the network's output is NaN or infinite")
        return logits, values, margins if self._has_margin else None
