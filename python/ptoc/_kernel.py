"""Binding arguments and launching."""

import copy
import ctypes
import struct
from ctypes import byref, c_double, c_int64, c_size_t

from ptoc import _runtime, _signals
from ptoc._errors import bad_argument
from ptoc._signature import Parameter, Signature
from ptoc._tensors import borrow

# A ptoc_argument of each ptoc_argument_kind. `struct` packs several times faster than ctypes.
_TENSOR, _INT, _FLOAT = range(3)
_pack_tensor, _pack_int, _pack_float = (struct.Struct(f"Pi{value}").pack for value in "Pqd")

# ptoc_launch_options, up to the fields that `_signals` adds. Those for printing stay 0.
_OPTIONS = struct.Struct("NiiqQQPP")
_OPTIONS_SIZE = _OPTIONS.size + _signals.STOP_FIELDS.size
_DEFAULT_OPTIONS = _OPTIONS.pack(_OPTIONS_SIZE, 0, 0, 0, 0, 0, 0, 0)
_NO_CHECK = 1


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


_STATS_SIZE = ctypes.sizeof(Stats)


class Kernel:
    """A kernel, with any arguments and options bound so far. It never changes, so threads may share it."""

    def __init__(self, signature: Signature) -> None:
        self._signature = signature
        self._options = _DEFAULT_OPTIONS
        self._bound: dict[str, bytes] = {}
        self._owners: dict[str, object] = {}
        self._unbound = [parameter.name for parameter in signature.parameters]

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

    def __call__(self, /, *args: object, **kwargs: object) -> Stats:
        """Runs to the end, without the GIL. Positional arguments go to the unbound parameters in order."""
        packed, _owners = self._with_arguments(args, kwargs)
        stats = Stats(_STATS_SIZE)
        arguments, handle = b"".join(packed.values()), self._signature.handle
        _signals.launch(handle, arguments, len(packed), self._options, byref(stats))
        return stats

    def bind(self, /, *args: object, **kwargs: object) -> "Kernel":
        """This kernel with some arguments given once for many launches. It holds their memory, not a copy."""
        bound = copy.copy(self)
        bound._bound, owners = self._with_arguments(args, kwargs)
        bound._owners = self._owners | owners
        bound._unbound = [name for name in self._unbound if name not in bound._bound]
        return bound

    def with_options(
        self,
        *,
        threads: int = 0,
        stitch_max: int = 0,
        max_workspace_bytes: int = 0,
        seed: int = 0,
        check: bool = True,
    ) -> "Kernel":
        """This kernel with these launch options in place of its own. 0 stands for the default."""
        changed = copy.copy(self)
        flags = 0 if check else _NO_CHECK
        try:
            changed._options = _OPTIONS.pack(
                _OPTIONS_SIZE, stitch_max, threads, max_workspace_bytes, seed, flags, 0, 0
            )
        except struct.error as error:
            raise bad_argument(f"a launch option is not an integer in range: {error}") from None
        return changed

    def shape_of(self, parameter: str, /, *args: object, **kwargs: object) -> tuple[int, ...]:
        """The shape that a tensor must have, given some of the arguments; use it to allocate an output."""
        ranks = {each.name: len(each.shape) for each in self.parameters}
        if parameter not in ranks:
            raise self._signature.error(f"there is no parameter named {parameter!r}")
        packed, _owners = self._with_arguments(args, kwargs)
        shape = (c_int64 * ranks[parameter])()
        arguments, handle = b"".join(packed.values()), self._signature.handle
        _runtime.check(_runtime.kernel_infer_shape(handle, arguments, len(packed), parameter.encode(), shape))
        return tuple(shape)

    def __repr__(self) -> str:
        bound = f", with {', '.join(self._bound)} bound" if self._bound else ""
        return f"<ptoc.Kernel {self.signature}{bound}>"

    def _with_arguments(
        self, args: tuple[object, ...], named: dict[str, object]
    ) -> tuple[dict[str, bytes], dict[str, object]]:
        """The bound arguments and these, packed, and what must outlive a use of the new ones."""
        error = self._signature.error
        if len(args) > len(self._unbound):
            raise error(f"at most {len(self._unbound)} positional arguments fit, but got {len(args)}")
        for name, value in zip(self._unbound, args, strict=False):
            if name in named:
                raise error(f"'{name}' is given twice")
            named[name] = value

        packed, owners, slots = self._bound.copy(), {}, self._signature.slots
        for name, value in named.items():
            if name not in slots:
                raise error(f"there is no parameter or dynamic size named '{name}'")
            kind, c_name = slots[name]
            try:
                if kind == "int":
                    packed[name] = _pack_int(c_name, _INT, value)
                elif kind == "float":
                    packed[name] = _pack_float(c_name, _FLOAT, value)
                else:
                    tensor, read_only, owners[name] = borrow(value)
                    if read_only and kind != "in":
                        raise error(f"'{name}' is read-only, but the kernel writes it")
                    packed[name] = _pack_tensor(c_name, _TENSOR, tensor)
            except BufferError as reason:
                raise error(f"'{name}' cannot be passed as a tensor: {reason}") from None
            except (struct.error, TypeError):
                wanted = "a 64-bit integer" if kind == "int" else "a number"
                raise error(f"'{name}' must be {wanted}, but got {value!r:.60}") from None
        return packed, owners
