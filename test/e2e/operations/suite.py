"""A suite is many small computations on the same inputs, in one kernel so that one compile serves all."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from matching import difference, same_bits
from tensors import FLOATS, Typed, rounded, typed

# How the kernel sees its inputs.
RAGGED = "ragged"  # Through windows of a constant shape, of which a dynamic part is valid.
DYNAMIC = "dynamic"  # Whole, with dynamic sizes.
STATIC = "static"  # Whole, with constant sizes.

WINDOW = {"B": 4, "R": 48, "C": 80, "K": 96}
USUAL = {"B": 3, "R": 41, "C": 67, "K": 83}
EDGES = [dict.fromkeys(USUAL, 1), WINDOW] + [USUAL | {size: 0} for size in USUAL]
LONG = [{"B": 2, "R": 3, "C": 20011, "K": 5}, {"B": 1, "R": 1031, "C": 3, "K": 1543}]
SIZES = {RAGGED: [USUAL, *EDGES], DYNAMIC: [USUAL, *EDGES, *LONG], STATIC: [USUAL]}

SCALARS = {"s": 1.7, "n": 3}
UNTOUCHED = 85  # What outputs hold before a launch.


@dataclass
class Input:
    dtype: str
    dims: str  # Such as "R C".
    make: Callable  # From a generator, the element type, the shape and the sizes.


@dataclass
class Probe:
    text: str  # An expression, or statements that write the buffer `Y`.
    dtype: str
    meaning: Callable  # Its parameters name inputs, scalars and sizes. Floats come as float64.
    match: Callable = same_bits
    dims: str = "R C"
    whole: bool = False  # It needs wholly valid inputs.

    def statement(self, output, form):
        if "Y" in self.text:
            return self.text.replace("Y", output)
        if form == RAGGED:
            return f"assemble({self.text}, {[0] * len(self.dims.split())}, {output})"
        return f"{output}[:] = {self.text}"


@dataclass
class Suite:
    inputs: dict[str, Input]
    probes: list[Probe] = field(default_factory=list)

    def add(self, *arguments, **options):
        self.probes.append(Probe(*arguments, **options))

    def select(self, form, wanted=bool):
        probes = [
            probe for probe in self.probes if wanted(probe.text) and not (probe.whole and form == RAGGED)
        ]
        return Suite(self.inputs, probes)

    def sizes(self, form):
        """The distinct settings of the sizes that the inputs have."""
        used = {dim for tensor in self.inputs.values() for dim in tensor.dims.split()}
        settings = [tuple(item for item in sizes.items() if item[0] in used) for sizes in SIZES[form]]
        return [dict(setting) for setting in dict.fromkeys(settings)]

    def source(self, form):
        # A ragged result goes into a larger buffer, so that writing beyond its valid region would show.
        margin = " + 1" if form == RAGGED else ""
        constants = [f"const {name} = {size}" for name, size in USUAL.items() if form == STATIC]
        parameters, body = ["s: float", "n: int"], []
        for name, tensor in self.inputs.items():
            dims = tensor.dims.split()
            parameters.append(f"{name}_in: {tensor.dtype}[{', '.join(dims)}]")
            window = f"view({name}_in, {shape_of(tensor.dims, WINDOW)}, {[0] * len(dims)})"
            body.append(f"{name} = {window if form == RAGGED else name + '_in'}")
        for i, probe in enumerate(self.probes):
            parameters.append(
                f"inout y{i}: {probe.dtype}[{', '.join(dim + margin for dim in probe.dims.split())}]"
            )
            body.append(probe.statement(f"y{i}", form))
        return "\n".join(
            [
                *constants,
                "kernel suite(",
                *(f"    {p}," for p in parameters),
                ") {",
                *(f"  {s}" for s in body),
                "}\n",
            ]
        )

    def arguments(self, form, sizes):
        rng = np.random.default_rng(1)
        given = dict(SCALARS)
        for name, tensor in self.inputs.items():
            given[f"{name}_in"] = typed(
                tensor.make(rng, tensor.dtype, shape_of(tensor.dims, sizes), sizes), tensor.dtype
            )
        for i, probe in enumerate(self.probes):
            shape = [size + (form == RAGGED) for size in shape_of(probe.dims, sizes)]
            given[f"y{i}"] = typed(np.full(shape, UNTOUCHED), probe.dtype)
        return given

    @np.errstate(all="ignore")
    def faults(self, sizes, arguments, outputs):
        """A line on each probe whose output is wrong."""
        faults = {}
        known = sizes | SCALARS | {name: widened(arguments[f"{name}_in"]) for name in self.inputs}
        for i, probe in enumerate(self.probes):
            operands = {
                name: known[name] for name in inspect.signature(probe.meaning).parameters if name in known
            }
            shape, got = shape_of(probe.dims, sizes), outputs[f"y{i}"]
            inside = tuple(slice(size) for size in shape)
            want = np.broadcast_to(probe.meaning(**operands), shape)
            tensors = {name: value for name, value in operands.items() if name in self.inputs}
            fault = difference(Typed(got.values[inside], got.dtype), want, probe.match, tensors)
            overrun = got.values != rounded(UNTOUCHED, got.dtype)
            overrun[inside] = False
            if fault or overrun.any():
                faults[probe.text] = (
                    f"y{i} = {probe.text} at {sizes}: {fault or 'it overran its valid region'}"
                )
        return faults


def shape_of(dims, sizes):
    return [eval(dim, {"min": min}, sizes) for dim in dims.split()]


def widened(tensor):
    return tensor.values.astype(np.float64) if tensor.dtype in FLOATS else tensor.values
