"""Binding arguments and launching."""

import copy
import ctypes
import dataclasses
import os
import struct
from collections.abc import Callable
from ctypes import addressof, byref, c_double, c_int64, c_size_t
from threading import get_ident, main_thread
from typing import Any

from ptoc import _options, _outputs, _quick, _runtime
from ptoc._callbacks import Listener, Printer, to_standard_output
from ptoc._communicator import Communicator
from ptoc._constant import Constant
from ptoc._options import Options
from ptoc._signature import Parameter, Signature, Slot
from ptoc._tensors import borrow

# A ptoc_argument of each ptoc_argument_kind. `struct` packs several times faster than ctypes.
_TENSOR, _INT, _FLOAT, _COMMUNICATOR, _CONSTANT = range(5)
_pack_tensor, _pack_int, _pack_float = (struct.Struct(f"Pi{value}").pack for value in "Pqd")

# The packed arguments by name, what must outlive a use of those, and the NPU of any tensor of torch_npu.
_Arguments = tuple[dict[str, bytes], list[object], int | None]


class Stats(ctypes.Structure):
    """What one launch did. `cycles` and `microseconds` are modelled by the simulator, and 0 elsewhere."""

    tasks: int
    calls: int
    waves: int
    batches: int
    workspace_bytes: int
    blocks: int
    cycles: int
    microseconds: float

    _fields_ = (
        ("_struct_size", c_size_t),
        ("tasks", c_int64),
        ("calls", c_int64),
        ("waves", c_int64),
        ("batches", c_int64),
        ("workspace_bytes", c_int64),
        ("blocks", c_int64),
        ("cycles", c_int64),
        ("microseconds", c_double),
    )

    def __repr__(self) -> str:
        return f"Stats({', '.join(f'{name}={getattr(self, name)}' for name, *_ in self._fields_[1:])})"


_EMPTY_STATS, _new_stats = bytes(Stats(ctypes.sizeof(Stats))), Stats.from_buffer_copy


class Kernel:
    """A kernel, with any arguments and options bound so far. It never changes, so threads may share it."""

    def __init__(self, signature: Signature) -> None:
        self._signature = signature
        self._options = Options()
        self._plans: dict[object, _quick.Plan] = {}  # By the count of positional arguments, and the keywords.
        self._bound: _Arguments = ({}, [], None)
        self._values: dict[str, object] = {}
        self._unbound = [signature.slots[parameter.name] for parameter in signature.parameters]

    @property
    def name(self) -> str:
        return self._signature.name

    @property
    def signature(self) -> str:
        """Such as "add(x: f32[N], out y: f32[N])"."""
        return self._signature.text

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self._signature.parameters

    @property
    def sizes(self) -> tuple[str, ...]:
        """The names of the dynamic sizes."""
        return self._signature.sizes

    @property
    def bound(self) -> tuple[str, ...]:
        """The names of the arguments that `bind` has given."""
        return tuple(self._values)

    def __call__(self, /, *args: object, **kwargs: object) -> Stats:
        """Launches, without the GIL. Positional arguments go to the unbound parameters in order."""
        form = (len(args), *kwargs) if kwargs else len(args)
        options, plan = self._options, self._plans.get(form) or self._plan(form, args, kwargs)
        tail = options.tail if options.stream is None else options.tail_on(options.stream)
        try:
            listener = options.listeners.pop()
        except IndexError:
            listener = Listener(options.printer, options.head)
        stats = _new_stats(_EMPTY_STATS)
        values = (*args, *kwargs.values()) if kwargs else args
        call = (
            plan.address,
            values,
            listener.options[get_ident() == main_thread().ident] + tail,
            addressof(stats),
        )
        status = _runtime.python_launch(*call)
        if status == plan.address:
            stats = self._launch(self._with_arguments(args, kwargs), options)
        elif status or listener.raised:
            self._retry(status, listener, lambda: _runtime.python_launch(*call))
        options.listeners.append(listener)
        return stats

    def __copy__(self) -> "Kernel":
        """For a change, which the plans would not fit."""
        changed = object.__new__(Kernel)
        changed.__dict__.update(self.__dict__, _plans={})
        return changed

    def run(self, /, *args: object, **kwargs: object) -> Any:
        """Launches, and returns the `out` tensors, which it allocates unless they are given by name.

        Positional arguments go to the other parameters. One output comes alone, and several as a tuple.
        """
        named = self._name(args, kwargs, [slot for slot in self._unbound if slot[1] != "out"])
        outputs = [each for each in self.parameters if each.kind == "out"]
        missing = [each for each in outputs if each.name not in named and each.name not in self._values]
        if missing:
            given = self._with_arguments((), named)
            inputs = [x.tensor if isinstance(x, Constant) else x for x in (self._values | named).values()]
            for each in missing:
                named[each.name] = _outputs.zeros(self._shape(each, given[0]), each.dtype, inputs)
        self(**named)
        results = tuple((self._values | named)[each.name] for each in outputs)
        return results[0] if len(results) == 1 else results or None

    def estimate(self, /, *args: object, **kwargs: object) -> Stats:
        """The modelled time, with nothing computed. Only the tensors that it depends on need be given."""
        options = dataclasses.replace(self._options, flags=self._options.flags | _options.ESTIMATE)
        return self._launch(self._with_arguments(args, kwargs), options)

    def profile(self, *, trace: str | os.PathLike[str] | None = None, estimate: bool = False) -> str:
        """Launches with the bound arguments, and returns the report. `trace` is a file for the timeline."""
        report: list[str] = []
        path = ctypes.create_string_buffer(os.fsencode(trace or ""))
        options = dataclasses.replace(
            self._options,
            flags=self._options.flags | (_options.ESTIMATE if estimate else 0),
            profile=Listener(report.append),
            trace_path=addressof(path) if trace else 0,
        )
        self._launch(self._bound, options)
        return "".join(report)

    def bind(self, /, *args: object, **kwargs: object) -> "Kernel":
        """This kernel with some arguments given once for many launches. It holds their memory, not a copy."""
        named = self._name(args, kwargs, self._unbound)
        bound = copy.copy(self)
        packed, owners, npu = self._with_arguments((), named)
        bound._bound, bound._values = (packed, [*self._bound[1], *owners], npu), self._values | named
        bound._unbound = [slot for slot in self._unbound if slot[0] not in packed]
        return bound

    def on(self, communicator: Communicator) -> "Kernel":
        """This kernel as one of the communicator's ranks, all of which launch it together."""
        if not isinstance(communicator, Communicator):
            raise self._signature.error(f"`on` takes a ptoc.Communicator, but got {communicator!r:.60}")
        changed = copy.copy(self)
        packed, owners, npu = self._bound
        argument = _pack_tensor(0, _COMMUNICATOR, communicator.handle)
        changed._bound = packed | {"": argument}, [*owners, communicator], npu
        return changed

    def with_options(
        self,
        *,
        threads: int = 0,
        stitch_max: int = 0,
        max_workspace_bytes: int = 0,
        seed: int = 0,
        check: bool = True,
        print: Printer | None = to_standard_output,
        stream: object = None,
        workspace: object = None,
    ) -> "Kernel":
        """This kernel with these launch options in place of its own. 0 stands for the default."""
        changed = copy.copy(self)
        flags = (0 if check else _options.NO_CHECK) | (0 if print else _options.NO_PRINT)
        printer = print or to_standard_output
        changed._options = Options(
            threads, stitch_max, max_workspace_bytes, seed, flags, printer, stream, workspace
        )
        return changed

    def shape_of(self, parameter: str, /, *args: object, **kwargs: object) -> tuple[int, ...]:
        """The shape that a tensor must have, given some of the arguments; use it to allocate an output."""
        wanted = next((each for each in self.parameters if each.name == parameter), None)
        if not wanted:
            raise self._signature.error(f"there is no parameter named {parameter!r}")
        packed, _owners, _ = self._with_arguments(args, kwargs)
        return self._shape(wanted, packed)

    def workspace_bytes(self, /, *args: object, **kwargs: object) -> int:
        """How large a `workspace` must be for these arguments. Tensors may be left out, as for `shape_of`."""
        packed, _owners, _ = self._with_arguments(args, kwargs)
        size, listener = c_int64(), Listener(head=self._options.head)
        options = listener.options[False] + self._options.tail
        call = self._signature.handle, b"".join(packed.values()), len(packed), options, byref(size)
        if status := _runtime.kernel_workspace_bytes(*call):
            self._retry(status, listener, lambda: _runtime.kernel_workspace_bytes(*call))
        return size.value

    def __repr__(self) -> str:
        bound = f", with {', '.join(self._values)} bound" if self._values else ""
        return f"<ptoc.Kernel {self.signature}{bound}>"

    def _plan(self, form: object, args: tuple[object, ...], kwargs: dict[str, object]) -> _quick.Plan:
        self._name(args, dict(kwargs), self._unbound)
        slots = [*self._unbound[: len(args)], *map(self._signature.slot, kwargs)]
        packed, _, npu = self._bound
        kept = [argument for name, argument in packed.items() if name not in kwargs]
        plan = _quick.Plan(self._signature.handle, kept, npu, slots, self._options.stream is not None)
        return self._plans.setdefault(form, plan)

    def _launch(self, arguments: _Arguments, options: Options) -> Stats:
        """The general way, for whatever the quick one declines."""
        packed, _, npu = arguments
        if options.stream is not None:
            tail = options.tail_on(options.stream)
        elif npu is not None:
            tail = options.tail_on(_quick.current_stream(npu))
        else:
            tail = options.tail
        listener, stats = Listener(options.printer, options.head), _new_stats(_EMPTY_STATS)
        call = (
            self._signature.handle,
            b"".join(packed.values()),
            len(packed),
            listener.options[get_ident() == main_thread().ident] + tail,
            addressof(stats),
        )
        if (status := _runtime.kernel_launch(*call)) or listener.raised:
            self._retry(status, listener, lambda: _runtime.kernel_launch(*call))
        return stats

    def _retry(self, status: int | None, listener: Listener, again: Callable[[], int | None]) -> None:
        """Raises what went wrong in a call, unless it only lacked a layout."""
        if status and not listener.raised:
            self._signature.owner.mend(status)
            status = again()
        if listener.raised:
            _runtime.status_release(status)
            raise listener.raised.pop()
        _runtime.check(status)

    def _shape(self, parameter: Parameter, packed: dict[str, bytes]) -> tuple[int, ...]:
        shape = (c_int64 * len(parameter.shape))()
        arguments, name = b"".join(packed.values()), parameter.name.encode()
        _runtime.check(
            _runtime.kernel_infer_shape(self._signature.handle, arguments, len(packed), name, shape)
        )
        return tuple(shape)

    def _name(
        self, args: tuple[object, ...], named: dict[str, object], slots: list[Slot]
    ) -> dict[str, object]:
        """Adds the positional arguments to the named ones."""
        if len(args) > len(slots):
            raise self._signature.error(f"at most {len(slots)} positional arguments fit, but got {len(args)}")
        for (name, _, _), value in zip(slots, args, strict=False):
            if name in named:
                raise self._signature.error(f"'{name}' is given twice")
            named[name] = value
        return named

    def _with_arguments(self, args: tuple[object, ...], named: dict[str, object]) -> _Arguments:
        """The bound arguments and these. Only the owners of the new ones are listed."""
        packed, _, npu = self._bound
        packed = packed.copy()
        owners: list[object] = []
        for name, value in self._name(args, named, self._unbound).items():
            _, kind, c_name = self._signature.slot(name)
            try:
                if kind == "int":
                    packed[name] = _pack_int(c_name, _INT, value)
                elif kind == "float":
                    packed[name] = _pack_float(c_name, _FLOAT, value)
                elif value is None:
                    packed[name] = _pack_tensor(c_name, _TENSOR, 0)
                elif isinstance(value, Constant):
                    packed[name] = _pack_tensor(c_name, _CONSTANT, value.handle)
                    owners.append(value)
                    npu = npu if value.npu is None else value.npu
                else:
                    tensor, read_only, owner, own_npu = borrow(value)
                    if read_only and kind != "in":
                        raise self._signature.error(f"'{name}' is read-only, but the kernel writes it")
                    packed[name] = _pack_tensor(c_name, _TENSOR, tensor)
                    owners.append(owner)
                    if own_npu is not None:
                        npu = own_npu
            except BufferError as reason:
                raise self._signature.error(f"'{name}' cannot be passed as a tensor: {reason}") from None
            except (struct.error, TypeError):
                wanted = "a 64-bit integer" if kind == "int" else "a number"
                raise self._signature.error(f"'{name}' must be {wanted}, but got {value!r:.60}") from None
        return packed, owners, npu
