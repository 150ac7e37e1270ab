"""Prints how many seconds PyPTO takes to compile one kernel, without a device. It runs as its own process."""

# PyPTO reads the annotations of a kernel as its own types.
# mypy: disable-error-code="valid-type, no-untyped-def"

import sys
import time

import pypto
import torch

BLOCK, WIDTH, LENGTH = 128, 128, 4096
ROWS, HEAD = [4096, 1024], [LENGTH, WIDTH]


def softmax(x: pypto.Tensor(ROWS, pypto.DT_FP32), y: pypto.Tensor(ROWS, pypto.DT_FP32)):
    pypto.set_vec_tile_shapes(8, 1024)
    for i in pypto.loop(64):
        rows = x[i * 64 : (i + 1) * 64, :]
        e = pypto.exp(rows - pypto.amax(rows, -1, True))
        pypto.assemble(e / pypto.sum(e, -1, True), [i * 64, 0], y)


def attention(
    q: pypto.Tensor(HEAD, pypto.DT_FP16),
    k: pypto.Tensor(HEAD, pypto.DT_FP16),
    v: pypto.Tensor(HEAD, pypto.DT_FP16),
    o: pypto.Tensor(HEAD, pypto.DT_FP16),
):
    pypto.set_vec_tile_shapes(64, WIDTH)
    pypto.set_cube_tile_shapes([BLOCK, BLOCK], [BLOCK, BLOCK], [BLOCK, BLOCK])
    for i in pypto.loop(LENGTH // BLOCK):
        peak = pypto.tensor([BLOCK, 1], pypto.DT_FP32)
        total = pypto.tensor([BLOCK, 1], pypto.DT_FP32)
        acc = pypto.tensor([BLOCK, WIDTH], pypto.DT_FP32)
        for j in pypto.loop(LENGTH // BLOCK):
            queries, keys = q[i * BLOCK : (i + 1) * BLOCK, :], k[j * BLOCK : (j + 1) * BLOCK, :]
            values = v[j * BLOCK : (j + 1) * BLOCK, :]
            scores = pypto.matmul(queries, keys, pypto.DT_FP32, b_trans=True) * WIDTH**-0.5
            if pypto.is_loop_begin(j):
                peak[:] = pypto.amax(scores, -1, True)
                p = pypto.exp(scores - peak)
                total[:] = pypto.sum(p, -1, True)
                acc[:] = pypto.matmul(pypto.cast(p, pypto.DT_FP16), values, pypto.DT_FP32)
            else:
                new_peak = pypto.maximum(peak, pypto.amax(scores, -1, True))
                p, fade = pypto.exp(scores - new_peak), pypto.exp(peak - new_peak)
                total[:] = total * fade + pypto.sum(p, -1, True)
                acc[:] = acc * fade + pypto.matmul(pypto.cast(p, pypto.DT_FP16), values, pypto.DT_FP32)
                peak[:] = new_peak
            if pypto.is_loop_end(j):
                pypto.assemble(pypto.cast(acc / total, pypto.DT_FP16), [i * BLOCK, 0], o)


def main(name: str) -> None:
    function, tensors = {
        "softmax": (softmax, [torch.zeros(ROWS) for _ in range(2)]),
        "attention": (attention, [torch.zeros(HEAD, dtype=torch.float16) for _ in range(4)]),
    }[name]
    start = time.perf_counter()
    kernel = pypto.frontend.jit(runtime_options={"run_mode": pypto.RunMode.SIM})(function)
    kernel._run_with_cpu = lambda *_: None  # A call compiles, and would then simulate.
    kernel(*tensors)
    print(time.perf_counter() - start)


main(sys.argv[1])
