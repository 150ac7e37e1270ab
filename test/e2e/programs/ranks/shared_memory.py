"""Each of three ranks runs this: PyPTO's one-sided operations, against NumPy."""

import os

import numpy as np
import pytest

import ptoc.pypto as pypto

RANK, RANKS, ROWS = int(os.environ["OMPI_COMM_WORLD_RANK"]), 3, 4
shmem, Matrix = pypto.distributed, pypto.Tensor([pypto.DYNAMIC, 8], pypto.DT_FP32)
pypto.session().target = "a2a3"


@pypto.frontend.jit
def summed(x: Matrix, y: Matrix):
    for row in pypto.loop(0, x.shape[0], ROWS):
        total, me = (
            shmem.create_shmem_tensor("all", RANKS, pypto.DT_FP32, [ROWS, 8]),
            shmem.my_symbolic_pe("all"),
        )
        ready = shmem.shmem_barrier_all(
            shmem.create_shmem_signal("all", RANKS), [shmem.shmem_clear_data(total)]
        )
        tile = pypto.view(x, [ROWS, 8], [row, 0])
        for peer in range(RANKS):
            sent = shmem.shmem_put(tile, [0, 0], total, peer, put_op=pypto.AtomicType.ADD, pred=[ready])
            shmem.shmem_signal(total, peer, 1, target_pe=peer, sig_op=pypto.AtomicType.ADD, pred=[sent])
        arrived = shmem.shmem_wait_until(total, me, RANKS)
        pypto.assemble(pypto.experimental.shmem_load(total, me, pred=[arrived]), [row, 0], y)


@pypto.frontend.jit
def gathered(x: Matrix, y: Matrix):
    """It reads between its puts, which is right only as they are one put."""
    slots, me = (
        shmem.create_shmem_tensor("all", RANKS, pypto.DT_FP32, [RANKS * ROWS, 8]),
        shmem.my_symbolic_pe("all"),
    )
    tile = pypto.view(x, [ROWS, 8], [0, 0])
    for peer in range(RANKS):
        shmem.shmem_put(tile, [me * ROWS, 0], slots, peer)
        pypto.assemble(shmem.shmem_get(slots, me, [ROWS, 8], [peer * ROWS, 0]), [peer * ROWS, 0], y)


@pypto.frontend.jit
def passed_on(x: Matrix, y: Matrix, reads_early):
    box, me = (
        shmem.create_shmem_tensor("all", RANKS, pypto.DT_FP32, [2 * ROWS, 8]),
        shmem.my_symbolic_pe("all"),
    )
    half = shmem.shmem_view(box, [ROWS, 8], [ROWS, 0])
    if reads_early:
        y[:] = shmem.shmem_get(half, me)
    shmem.shmem_put(pypto.view(x, [ROWS, 8], [0, 0]), [0, 0], half, (me + 1) % RANKS)
    y[:] = shmem.shmem_get(half, me) - shmem.shmem_get(half, 0)


def result_of(kernel, rows, *constants):
    y = np.zeros((rows, 8), np.float32)
    kernel(inputs[RANK], y, *constants)
    return y


inputs = np.random.default_rng(0).integers(-9, 9, (RANKS, 6, 8)).astype(np.float32)
np.testing.assert_array_equal(result_of(summed, 6), inputs.sum(0))
np.testing.assert_array_equal(result_of(gathered, RANKS * ROWS), inputs[:, :ROWS].reshape(-1, 8))
np.testing.assert_array_equal(result_of(passed_on, ROWS, False), (inputs[RANK - 1] - inputs[-1])[:ROWS])
with pytest.raises(pypto.Error, match="this put follows a read"):
    result_of(passed_on, ROWS, True)
