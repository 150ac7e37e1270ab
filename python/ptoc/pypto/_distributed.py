"""PyPTO's one-sided operations, as collectives.

The ranks go through them in step, and a put has arrived when it returns. So signals have nothing left to
order, as long as no rank reads before a put that it would have waited for. That is checked here.
"""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import ptoc
from ptoc.pypto import _kinds
from ptoc.pypto._creation import full
from ptoc.pypto._current import active_trace, refuse
from ptoc.pypto._enums import AtomicType, DataType
from ptoc.pypto._ir import Effect, Value, Write
from ptoc.pypto._layout import view
from ptoc.pypto._scalar import Size, SymbolicScalar, all_same, opaque, same, sizes_of
from ptoc.pypto._session import session
from ptoc.pypto._tensor import Tensor, per_axis, read, result, write

_MOST_RANKS = 1024


@dataclass
class _Fan:
    """Puts of one value at one place, to one rank after another. If it goes to all, they become one put."""

    source: Value
    offsets: list[Size]
    adds: bool
    barriers: int
    puts: dict[int, Write] = field(default_factory=dict)


@dataclass
class _Memory:
    """What all views of one shared tensor have in common."""

    tensor: Tensor
    ranks: int
    fans: list[_Fan] = field(default_factory=list)
    # The number of the trace's last barrier when it was last read.
    read_after: int | None = None


@dataclass
class ShmemTensor:
    memory: _Memory
    shape: list[Size]
    offsets: list[Size]
    valid_shape: Sequence[Size] | None = None

    def moved(self, offsets: Sequence[Size] | None) -> list[Size]:
        if offsets is None:
            return self.offsets
        given = per_axis("offsets", offsets, len(self.shape))
        return sizes_of(own + offset for own, offset in zip(self.offsets, given, strict=True))


def _shared(given: object) -> ShmemTensor:
    if not isinstance(given, ShmemTensor):
        raise refuse(_kinds.INVALID_TYPE, f"expected a shared tensor, but got {type(given).__name__}")
    return given


def _token() -> Tensor:
    """What PyPTO's operations give, for a later one to name in `pred`."""
    return full([1, 1], 0, DataType.DT_INT32)


def my_symbolic_pe(group_name: str) -> SymbolicScalar:
    active_trace().kernel.uses_ranks = True
    return opaque("rank", bounds=(0, _MOST_RANKS - 1))


def create_shmem_tensor(group_name: str, n_pes: int, dtype: DataType, shape: Sequence[Size]) -> ShmemTensor:
    trace = active_trace()
    trace.kernel.uses_ranks = True
    text = f"the group must have all ranks, but it has {n_pes}"
    trace.add(Effect("assert(world_size() == {0}, {1})", [n_pes, text]))
    tensor = Tensor(shape, dtype)
    write("{0}[:] = 0", tensor)
    return ShmemTensor(_Memory(tensor, n_pes), sizes_of(shape), [0] * len(shape))


def create_shmem_signal(group_name: str, n_pes: int) -> ShmemTensor:
    return create_shmem_tensor(group_name, n_pes, DataType.DT_INT32, [1, 1])


def shmem_view(
    src: ShmemTensor, shape: Sequence[Size], offsets: Sequence[Size], *, valid_shape: Any = None
) -> ShmemTensor:
    return ShmemTensor(_shared(src).memory, sizes_of(shape), src.moved(offsets), valid_shape)


def _join_fan(memory: _Memory, fan: _Fan, rank: Size, put: Write) -> None:
    if not isinstance(rank, int):
        return
    for earlier in memory.fans:
        first = next(iter(earlier.puts.values()))
        is_alike = (earlier.source, earlier.adds, earlier.barriers, first.block) == (
            fan.source,
            fan.adds,
            fan.barriers,
            put.block,
        )
        if is_alike and all_same(earlier.offsets, fan.offsets) and rank not in earlier.puts:
            fan = earlier
            break
    else:
        memory.fans.append(fan)
    fan.puts[rank] = put
    if set(fan.puts) == set(range(memory.ranks)):
        first, *others = fan.puts.values()
        first.operands[3] = None
        for each in others:
            assert each.block
            each.block.statements.remove(each)
            each.operands[0].root.writes.remove(each)


def shmem_put(
    src: Tensor,
    offsets: Sequence[Size],
    dst: ShmemTensor,
    dst_pe: Size,
    *,
    put_op: AtomicType = AtomicType.SET,
    pred: object = None,
) -> Tensor:
    trace, memory = active_trace(), _shared(dst).memory
    fan = _Fan(read(src), dst.moved(offsets), put_op is AtomicType.ADD, trace.barriers)
    operands = [memory.tensor.storage(), fan.source, fan.offsets, dst_pe, fan.adds]
    put = trace.add(Write("shmem_put({1}, {2}, {0}, to={3}, add={4})", operands, accumulates=True))
    if memory.read_after == trace.barriers:
        put.problem = (
            "this put follows a read of its shared tensor, which may have been waiting for it. "
            "Put first, or call `shmem_barrier_all` between the two."
        )
    _join_fan(memory, fan, dst_pe, put)
    return _token()


def shmem_get(
    src: ShmemTensor,
    src_pe: Size,
    shape: Sequence[Size] | None = None,
    offsets: Sequence[Size] | None = None,
    *,
    valid_shape: Any = None,
    pred: object = None,
) -> Tensor:
    memory = _shared(src).memory
    memory.read_after = active_trace().barriers
    whole = memory.tensor
    if not same(src_pe, my_symbolic_pe("")):
        own = read(whole)
        node = Value("all_gather(unsqueeze({0}, 0), 0)[{1}]", [own, src_pe])
        whole = result(node, own.dtype, own.shape)
    return view(whole, shape or src.shape, src.moved(offsets), valid_shape=valid_shape or src.valid_shape)


def shmem_clear_data(
    src: ShmemTensor,
    shape: Sequence[Size] | None = None,
    offsets: Sequence[Size] | None = None,
    *,
    pred: object = None,
) -> Tensor:
    memory = _shared(src).memory
    memory.fans.clear()
    zeros = full(shape or src.shape, 0, memory.tensor.dtype)
    write("assemble({1}, {2}, {0})", memory.tensor, read(zeros), src.moved(offsets))
    return _token()


def shmem_barrier_all(src: ShmemTensor, pred: object = None) -> Tensor:
    _shared(src)
    active_trace().barriers += 1
    return _token()


def signalling(src: ShmemTensor, *arguments: object, **options: object) -> Tensor:
    _shared(src)
    return _token()


def on_ranks(kernel: ptoc.Kernel) -> ptoc.Kernel:
    """On the session's ranks; else on the processes of torch.distributed, or of `mpirun`; else alone."""
    settings, distributed = session(), sys.modules.get("torch.distributed")
    if not settings.communicator and distributed and distributed.is_initialized():
        settings.communicator = ptoc.Communicator.torch(distributed.new_group(backend="gloo"))
    if not settings.communicator and "OMPI_COMM_WORLD_SIZE" in os.environ:
        settings.communicator = ptoc.Communicator.mpi()
    return kernel.on(settings.communicator) if settings.communicator else kernel
