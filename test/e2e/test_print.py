"""`print` gives the same text on every executor, and changes no result."""

import re

import numpy as np
import pytest

from harness import executor_flag
from tensors import STORAGE, to_bytes, typed

# The last leaves the prints in the kernel that gives the results.
WAYS = ["--reference", "--target=a2a3", "--target=a5", "--target=host", "--disable-pass=split-prints"]

STATEMENTS = """
def show(name, t) {
  print(name, t.valid_shape, t)
}

kernel k(x: f32[N, 2], counts: i32[2], scale: float, inout total: f32[1, 2], out y: f32[N, 2]) {
  print()
  print("{} {{ \\"é\\"", N, scale, 0.1, N > 2, N > 5, true, none, x.dtype, [N, [1.0]])
  for i in loop(0, N, 2) {
    rows = x[i:i + 2]
    y[i:i + 2] = rows * scale
    if i > 0 {
      show("tail", rows)
    }
    before = total[:]
    total[:] = total + sum(rows, 0, keepdim=true)
    print(i, before[0], total[0])
  }
  print(transpose(y, 0, 1), counts[1], view(x, [2, 2], [0, 0], valid_shape=[N - 3, 2]))
  y[:] = 0.0
  print(y[0], total @ transpose(x, 0, 1))
}
"""

TEXT = """
{} {{ "é" 3 0.5 0.1 true false true none f32 [3, [1.0]]
0 f32[2] [10.0, 20.0] f32[2] [12.0, 24.0]
tail [1, 2] f32[2, 2] valid[1, 2]
[[4.0, 5.0]]
2 f32[2] [12.0, 24.0] f32[2] [16.0, 29.0]
f32[2, 3]
[[0.0, 1.0, 2.0],
 [0.5, 1.5, 2.5]] -7 f32[2, 2] valid[0, 2] []
f32[2] [0.0, 0.0] f32[1, 3]
[[ 29.0, 119.0, 209.0]]
"""


def printed(work, source, inputs, *flags):
    (work.folder / "k.pto").write_text(source)
    return work.ptoc("run", "k.pto", *work.input_flags(inputs), "--out=/dev/null", *flags).stdout


def statement_inputs():
    x = typed(np.arange(6).reshape(3, 2))
    return {"x": x, "counts": typed([1, -7], "i32"), "scale": 0.5, "total": typed([[10, 20]])}


@pytest.mark.parametrize("way", WAYS)
def test_statements(work, way):
    assert printed(work, STATEMENTS, statement_inputs(), way) == TEXT


def test_by_way_of_graphs_a_module_and_a_binary(work):
    (work.folder / "k.pto").write_text(STATEMENTS)
    launch = [*work.input_flags(statement_inputs()), "--out=/dev/null"]
    graph = "k.pto"
    for stage in ["tensor", "tile", "block", "execute"]:
        work.ptoc(graph, f"--emit={stage}", "-o", f"{stage}.ptog")
        graph = f"{stage}.ptog"
    assert work.ptoc("run", "tensor.ptog", "--reference", *launch).stdout == TEXT
    assert work.ptoc("run", work.module(graph, "a2a3"), *launch).stdout == TEXT
    work.ptoc("k.pto", "-o", "k")
    assert work.call("./k", *launch).stdout == TEXT


FLOATS = [0.1, -0.0, np.nan, -np.inf, 4096, 0.001]
ELEMENTS = dict.fromkeys(["f32", "f16", "bf16"], (FLOATS, "0.1, -0.0, nan, -inf, 4096.0, 0.001")) | {
    "bool": ([True, False], "true, false")
}
for name in STORAGE.keys() - ELEMENTS.keys():
    limits = np.iinfo(STORAGE[name])
    ELEMENTS[name] = ([limits.min, limits.max], f"{limits.min}, {limits.max}")


@pytest.mark.parametrize("way", WAYS)
def test_element_types(work, way):
    parameters = ", ".join(f"x_{dtype}: {dtype}[{len(ELEMENTS[dtype][0])}]" for dtype in STORAGE)
    body = "".join(f"  print(concat([x_{dtype}[:1], x_{dtype}[1:]], 0))\n" for dtype in STORAGE)
    inputs = {f"x_{dtype}": typed(ELEMENTS[dtype][0], dtype) for dtype in STORAGE}
    want = "".join(f"{dtype}[{len(ELEMENTS[dtype][0])}] [{ELEMENTS[dtype][1]}]\n" for dtype in STORAGE)
    assert printed(work, f"kernel k({parameters}) {{\n{body}}}", inputs, way) == want


@pytest.mark.parametrize("shape", [(10, 100), (7, 143), (2, 8, 100), (7, 1, 7, 30)])
@pytest.mark.parametrize("way", ["--reference", "--target=a2a3"])
def test_layout_is_numpys(work, way, shape):
    x = np.arange(np.prod(shape)).reshape(shape) - 5
    heading = f"i32{list(shape)}"
    text = printed(work, f"kernel k(x: {heading}) {{ print(x + 1) }}", {"x": typed(x, "i32")}, way)
    assert text == f"{heading}\n{np.array2string(x + 1, separator=', ', max_line_width=10**6)}\n"


# Without the prints, the loops become tasks, and the long rows are summed in fused tiles.
LOOPS = """
kernel k(q: f16[768, 64], w: f16[64, 64], x: f32[4, 20000], out y: f32[768, 64], out z: f32[4, 1]) {
  for t in loop(0, 768, 32) {
    scores = matmul(q[t:t + 32], w, f32)
    print("trip", t, scores[0, 0:2])
    y[t:t + 32] = matmul(cast(softmax(scores, -1), f16), w, f32)
  }
  for i in loop(4) {
    e = exp(x[i:i + 1])
    print("row", i, e[0, 0:2])
    z[i:i + 1] = sum(e * x[i:i + 1] + sin(e), 1, keepdim=true)
  }
}
"""


@pytest.mark.parametrize("target", ["a2a3", "a5", "host"])
def test_no_result_or_figure_changes(work, target):
    def launch(source):
        (work.folder / "k.pto").write_text(source)
        command = [work.binary, "run", work.module("k.pto", target), "--random-inputs"]
        bits = {name: to_bytes(tensor) for name, tensor in work.outputs(*command).items()}
        stats = {key: value for key, value in work.stats(*command).items() if "seconds_" not in key}
        return bits, stats, re.findall(r"^(?:trip|row) (\d+)", work.call(*command).stdout, re.MULTILINE)

    bits, stats, order = launch(LOOPS)
    assert (bits, stats, []) == launch(re.sub(r" *print.*\n", "", LOOPS))
    assert [int(index) for index in order] == [*range(0, 768, 32), *range(4)]


@pytest.mark.parametrize("executor", ["reference", "a2a3", "host"])
def test_text_comes_out_before_an_error(work, executor):
    source = "kernel k(x: i32[N]) { for i in loop(5) { print(x[i]) } }"
    (work.folder / "k.pto").write_text(source)
    inputs = work.input_flags({"x": typed([4, 5], "i32")})
    assert work.ptoc("run", "k.pto", executor_flag(executor), *inputs, status=1).stdout == "4\n5\n"
