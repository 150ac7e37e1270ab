"""PyPTO's `Tensor`: a Python object that denotes a traced value, or describes a parameter."""

import numbers
from collections.abc import Sequence
from typing import Any

from ptoc.pypto import _kinds
from ptoc.pypto._current import TRACE, active_trace, missing, refuse, unsupported
from ptoc.pypto._enums import DataType, StatusType, TileOpFormat
from ptoc.pypto._ir import Binding, Branch, Role, Value, Write
from ptoc.pypto._scalar import Size, SymbolicScalar, all_same, same, sizes_of, unknown
from ptoc.pypto._trace import Trace, Traced, steady_extents


class Element:
    """A number with an element type."""

    def __init__(self, dtype: DataType, data: Any) -> None:
        if not isinstance(data, numbers.Real):
            raise refuse(_kinds.INVALID_TYPE, f"an Element holds a number, not a {type(data).__name__}")
        self.dtype: DataType = dtype
        self.value: Any = data


def is_dynamic(axis: Any) -> bool:
    """Whether an entry of an annotation's shape is a dynamic size."""
    if isinstance(axis, SymbolicScalar):
        return not axis.is_concrete()
    return axis in (StatusType.DYN, StatusType.DYNAMIC, -1)


class Tensor(Traced):
    """Its operations are attached by `_methods`."""

    def __init__(
        self,
        shape: Sequence[Any] | None = None,
        dtype: DataType | None = None,
        name: str = "",
        format: TileOpFormat | None = None,
        data_ptr: int | None = None,
        device: Any = None,
        ori_shape: Sequence[int] | None = None,
    ) -> None:
        self.declared_shape: list[Any] = [] if shape is None else list(shape)
        self.explicit_dtype, self.explicit_format = dtype, format
        self.name, self.data_ptr, self.device, self.ori_shape = name, data_ptr, device, ori_shape
        # The array that `from_torch` was given.
        self.data: Any = None
        # For a view: its parent and offsets.
        self.window: tuple[Value, list[Size]] | None = None
        self.why_read_only = ""
        # The last partly valid tensor that was moved in, with that move.
        self.last_move: tuple[Value, Write] | None = None
        self._cache_policies: dict[object, bool] = {}
        self._value: Value | None = None
        self._trace: Trace | None = None
        if TRACE.get() and not any(
            isinstance(each, StatusType) or each is ... for each in self.declared_shape
        ):
            self._declare()

    def __class_getitem__(cls, given: Any) -> "Tensor":
        kinds = {"shape": (list, tuple), "dtype": (DataType,), "format": (TileOpFormat,), "name": (str,)}
        fields: dict[str, Any] = {}
        for each in given if isinstance(given, tuple) else [given]:
            fields |= (
                each if isinstance(each, dict) else {k: each for k in kinds if isinstance(each, kinds[k])}
            )
        return cls(**fields)

    @classmethod
    def of(cls, value: Value) -> "Tensor":
        tensor = cls([...])
        tensor.declared_shape, tensor.explicit_dtype = list(value.shape), value.dtype
        tensor.denote(value)
        return tensor

    def denote(self, value: Value) -> None:
        self._value, self._trace, self.window, self.last_move = value, active_trace(), None, None

    def _declare(self) -> None:
        shape = sizes_of(self.declared_shape)
        self.denote(active_trace().declare(shape, self.explicit_dtype or DataType.DT_FP32))

    @property
    def _is_bound(self) -> bool:
        return self._value is not None and self._trace is TRACE.get()

    @property
    def value(self) -> Value:
        """What it denotes, wherever that was defined."""
        if not self._is_bound:  # It was made before the kernel began.
            trace = active_trace()
            if self.data is not None:
                raise unsupported("using a tensor of `from_torch` that is no parameter of the kernel")
            with trace.at(trace.kernel.body, before=next(iter(trace.kernel.body.statements), None)):
                self._declare()
        assert self._value
        return self._value

    def storage(self) -> Value:
        """What to write to."""
        if self.why_read_only:
            raise unsupported(f"writing to a tensor that {self.why_read_only}")
        self._value = active_trace().reach(self.value)
        return self._value

    def read(self) -> Value:
        trace = active_trace()
        if not self.value.shape:
            raise refuse(_kinds.INVALID_VAL, "this tensor has no shape, as nothing has been moved into it")
        self._value = value = trace.reach(self.value)
        if self.last_move and self._holds_last_move(trace):
            return self.last_move[0]
        if value.root.shape is not value.shape and not all_same(value.root.shape, value.shape):
            return value
        steady = steady_extents(value.root)
        if all(
            known is not None and same(known, old) for known, old in zip(steady, value.valid, strict=True)
        ):
            return value
        snapshot = trace.copy(value)
        snapshot.valid = [
            valid_extent(snapshot, axis) if known is None else known for axis, known in enumerate(steady)
        ]
        return snapshot

    def _holds_last_move(self, trace: Trace) -> bool:
        assert self.last_move
        move, block = self.last_move[1], trace.block
        while block is not move.block and isinstance(block.owner, Branch) and block.parent:
            block = block.parent
        return block is move.block and self.value.root.writes[-1:] == [move]

    def suggest_name(self, name: str) -> None:
        if self._value and self._trace and self._is_bound:
            self._value.names.setdefault(self._trace.helper, name)

    @property
    def dtype(self) -> DataType:
        return (self.value.dtype if self._is_bound else self.explicit_dtype) or DataType.DT_FP32

    @property
    def shape(self) -> list[Any]:
        if not self._is_bound:
            return list(self.declared_shape)
        shape = self.value.shape
        if self.value.role is Role.PARAMETER:
            # A dynamic axis is a constant if the same memory was also passed as a static tensor.
            pairs = zip(shape, self.declared_shape, strict=True)
            return [SymbolicScalar(size) if is_dynamic(declared) else size for size, declared in pairs]
        return list(shape)

    @property
    def valid_shape(self) -> list[SymbolicScalar]:
        if not TRACE.get():
            return [SymbolicScalar(size) for size in self.shape]
        value = self.read()
        return [
            SymbolicScalar(extent) if same(extent, size) else SymbolicScalar(extent).max(0)
            for extent, size in zip(value.valid, value.shape, strict=True)
        ]

    @property
    def dim(self) -> int:
        return len(self.shape)

    @property
    def id(self) -> int:
        return id(self)

    @property
    def format(self) -> TileOpFormat:
        return self.explicit_format or TileOpFormat.TILEOP_ND

    def is_empty(self) -> bool:
        return not self.shape

    def copy(self, name: str = "") -> "Tensor":
        return Tensor(self.shape, self.dtype, name or self.name, self.explicit_format)

    def set_cache_policy(self, policy: object, value: bool) -> None:
        self._cache_policies[policy] = value

    def get_cache_policy(self, policy: object) -> bool:
        return self._cache_policies.get(policy, False)

    def __bool__(self) -> bool:
        """`if bias:` asks whether there is a tensor, but a comparison has a truth for each element."""
        if self._is_bound and self.dtype is DataType.DT_BOOL:
            raise refuse(_kinds.INVALID_TYPE, "this test is a tensor; index it to get a scalar")
        return True

    def __iter__(self) -> Any:
        raise refuse(_kinds.INVALID_TYPE, "a tensor cannot be iterated over; index it in a `pypto.loop`")

    def __repr__(self) -> str:
        return f"Tensor({self.shape}, {self.dtype.name})"

    def __getattr__(self, name: str) -> Any:
        raise missing(f"Tensor.{name}")


def extent_of(value: Value, axis: int) -> Value:
    return Value("{0}.valid_shape[{1}]", [value, axis], (Binding.ATOM,))


def valid_extent(value: Value, axis: int) -> SymbolicScalar:
    node = active_trace().add(extent_of(value, axis))
    return unknown(node, (0, SymbolicScalar(value.shape[axis]).form.bounds[1]))


def read(tensor: Any) -> Value:
    if not isinstance(tensor, Tensor):
        raise refuse(_kinds.INVALID_TYPE, f"expected a tensor, but got {type(tensor).__name__}")
    return tensor.read()


def result(node: Value, dtype: DataType | None, shape: list[Size], valid: list[Size] | None = None) -> Tensor:
    """Adds an expression to the trace, as a tensor that by default is wholly valid."""
    node.dtype, node.shape, node.valid = dtype, list(shape), list(shape if valid is None else valid)
    return Tensor.of(active_trace().add(node))


def like(node: Value, model: Value, dtype: DataType | None = None) -> Tensor:
    return result(node, dtype or model.dtype, model.shape, model.valid)


def write(template: str, target: Any, *operands: Any, accumulates: bool = False) -> None:
    if not isinstance(target, Tensor):
        raise refuse(_kinds.INVALID_TYPE, f"expected a tensor to write to, but got {type(target).__name__}")
    active_trace().add(Write(template, [target.storage(), *operands], accumulates=accumulates))


def is_whole(value: Value) -> bool:
    return all_same(value.valid, value.shape)


def is_unwritten(value: Value) -> bool:
    return value.root.role is Role.BUFFER and not value.root.writes


def is_fresh(value: Value) -> bool:
    """Unwritten, and no earlier trip of a loop can have written it further down the loop's body."""
    block = active_trace().block
    while block is not value.root.block and isinstance(block.owner, Branch) and block.parent:
        block = block.parent
    return is_unwritten(value) and block is value.root.block


def axis_of(dim: Any, rank: int) -> int:
    if not isinstance(dim, numbers.Integral | SymbolicScalar) or not -rank <= int(dim) < rank:
        raise refuse(_kinds.INVALID_VAL, f"{dim!r} is no axis of a tensor of rank {rank}")
    return int(dim) % rank


def per_axis(what: str, entries: Any, rank: int) -> list[Size]:
    sizes = sizes_of(entries)
    if len(sizes) != rank:
        raise refuse(_kinds.INVALID_VAL, f"`{what}` has {len(sizes)} entries, but the tensor has rank {rank}")
    return sizes


def replaced(entries: list[Size], axis: int, *new: Size) -> list[Size]:
    return [*entries[:axis], *new, *entries[axis + 1 :]]
