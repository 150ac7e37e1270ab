"""The Python package. test_install.py runs these again on a wheel, with a current NumPy."""

import gc
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ptoc
from harness import ROOT, TARGETS

PROGRAM = """
kernel axpy(x: f32[N, 2], scale: float, inout total: f32[N, 2], out y: f32[N, 2]) {
  y[:] = x * scale
  total[:] = total + x
}
kernel pick(table: f32[4, 2], row: int, out y: f32[2 * M, 2]) {
  y[:] = view(table, [1, 2], [row, 0])
}
kernel mask(keep: bool[N], x: bf16[N], out y: bf16[N]) {
  y[:] = where(keep, x, -x)
}
"""


def load(work, target="a2a3", program=PROGRAM):
    (work.folder / "k.pto").write_text(program)
    return ptoc.load(work.folder / work.module("k.pto", target))


@pytest.fixture
def module(work):
    return load(work)


def rows(count=3):
    return np.arange(2 * count, dtype=np.float32).reshape(count, 2)


def read_only(array):
    array.flags.writeable = False
    return array


class OldProducer:
    """Has nothing but DLPack, as it was before version 1.0."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


@pytest.mark.parametrize("target", TARGETS)
def test_launch(work, target):
    module = load(work, target)
    assert (module.target, list(module)) == (target, ["axpy", "pick", "mask"])
    x, total, y = read_only(rows()), rows(), rows()
    stats = module["axpy"](x, 3, y=OldProducer(y), total=total)
    assert (y == 3 * x).all()
    assert (total == 2 * x).all()
    assert stats.tasks > 0
    assert (stats.cycles > 0) == (target == "a2a3")

    module["pick"](rows(4), np.int64(2), y[1:], M=1)
    assert y.tolist() == [[0, 3], [4, 5], [4, 5]]
    module["axpy"](x[:0], 1.0, total[:0], y[:0])

    bits, result = np.array([0x3F80, 0x4000], np.uint16), np.zeros(2, np.uint16)
    module["mask"](np.array([True, False]), ptoc.BFloat16Bits(bits), ptoc.BFloat16Bits(result))
    assert result.tolist() == [0x3F80, 0xC000]


@pytest.mark.parametrize("target", TARGETS)
def test_unsigned_words(work, target):
    program = "kernel k(x: u16[N], out y: u32[N]) { y[:] = cast(x, u32) * 65537 }"
    kernel, y = load(work, target, program)["k"], np.zeros(2, np.uint32)
    assert [parameter.dtype for parameter in kernel.parameters] == ["u16", "u32"]
    kernel(np.array([1, 65535], np.uint16), y)
    assert y.tolist() == [65537, 2**32 - 1]


def test_signature(module):
    pick = module.kernels["pick"]
    assert pick.signature == "pick(table: f32[4, 2], row: int, out y: f32[2*M, 2])"
    assert pick.parameters[1:] == (
        ptoc.Parameter("row", "int", "i64", ()),
        ptoc.Parameter("y", "out", "f32", ("2*M", 2)),
    )
    assert [parameter.dtype for parameter in module["mask"].parameters] == ["bool", "bf16", "bf16"]
    assert (pick.name, pick.sizes) == ("pick", ("M",))
    assert pick.shape_of("y", M=5) == (10, 2)
    assert module["axpy"].bind(rows(7)).shape_of("y") == (7, 2)
    with pytest.raises(KeyError, match="'axpi'; the module has axpy, pick, mask"):
        module["axpi"]


def test_bound_arguments_are_held_and_not_copied(work):
    x, y = rows(), rows()
    step = load(work)["axpy"].bind(x, total=rows()).with_options(seed=3).bind(scale=5.0)
    gc.collect()
    x += 1
    step(y)
    assert (y == 5 * x).all()
    step(y, scale=2.0)
    assert (y == 2 * x).all()
    step(y)
    assert (y == 5 * x).all()


def test_options(work):
    program = """kernel k(x: f32[N, 2], threads: float, out y: f32[N, 2]) {
      for i in loop(N) { y[i] = (x[i] + y[0]) * threads }
    }"""
    kernel = load(work, program=program)["k"]
    kernel = kernel.bind(x=rows(), y=rows(), threads=2.0)
    assert kernel.with_options(stitch_max=1, threads=1, check=False)().batches > kernel().batches
    for wrong in (-1, 2**32 + 1, 1.5):
        with pytest.raises(ptoc.Error, match="BAD_ARGUMENT"):
            kernel.with_options(threads=wrong)()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": rows().astype(np.float64)}, r"k.pto:2:\d+: .*'x' is f64, but the kernel takes f32"),
        ({"x": None}, "x is NULL"),
        ({"x": rows(6)[::2]}, "'x' is not contiguous"),
        ({"x": read_only(rows(6))[::2]}, "'x' is not contiguous"),
        ({"x": rows().astype(">f4")}, "'x' cannot be passed as a tensor: .*byte"),
        ({"x": np.array([None])}, "'x' cannot be passed as a tensor"),
        ({"x": [[1, 2]]}, "'x' cannot be passed as a tensor: list has no __dlpack__"),
        ({"x": ptoc.BFloat16Bits(rows())}, "16-bit integers"),
        ({"y": rows(4)}, "axis 0 of 'y' is 4"),
        ({"y": read_only(rows())}, "'y' is read-only"),
        ({"total": read_only(rows())}, "'total' is read-only"),
        ({"scale": "2"}, "'scale' must be a number, but got '2'"),
        ({"N": 3.0}, "'N' must be a 64-bit integer"),
        ({"N": 2**64 + 3}, "'N' must be a 64-bit integer"),
        ({"z": 1}, r"named 'z'\nnote: the kernel is axpy\("),
    ],
)
def test_bad_argument(module, change, message):
    with pytest.raises(ptoc.Error, match=message) as caught:
        module["axpy"](**{"x": rows(), "scale": 1.0, "total": rows(), "y": rows()} | change)
    assert (caught.value.code, caught.value.name) == ("F70002", "BAD_ARGUMENT")


def test_bad_calls(module):
    x = rows()
    for args, kwargs, message in [
        ((x, 1.0, rows()), {}, "no tensor was given for `out y"),
        ((x, 1.0, rows(), rows(), 3), {}, "at most 4 positional arguments fit, but got 5"),
        ((x,), {"x": x}, "'x' is given twice"),
        ((x, 1.0, rows(), x), {}, "'y' shares memory with 'x'"),
    ]:
        with pytest.raises(ptoc.Error, match=message):
            module["axpy"](*args, **kwargs)


def test_tensor_on_another_device(module):
    class OnGpu(OldProducer):
        def __dlpack__(self, stream=None):
            capsule = super().__dlpack__()
            address = ptoc._tensors._capsule_pointer(capsule, b"dltensor")
            ptoc._tensors._DLTensor.from_address(address).device_type = 2
            return capsule

    with pytest.raises(ptoc.Error, match="'x' is on DLPack device type 2, not in CPU memory"):
        module["axpy"](OnGpu(rows()), 1.0, rows(), rows())


def test_rank_zero_serves_for_one_element(work):
    kernel = load(work, program="kernel k(s: f32[1], out y: f32[1]) { y[:] = s * 2.0 }")["k"]
    y = np.zeros((), np.float32)
    kernel(np.array(3, np.float32), y)
    assert y == 6
    kernel(rows().sum(), y)
    assert y == 30
    with pytest.raises(ptoc.Error, match="'y' is read-only"):
        kernel(y, np.float32(0))


def test_run_time_error(module):
    with pytest.raises(ptoc.Error, match=r"k.pto:7:\d+: error: FC9001") as caught:
        module["pick"](rows(4), 9, rows(2), M=1)
    assert pickle.loads(pickle.dumps(caught.value)).name == "VIEW_OUT_OF_RANGE"


def test_no_reference_outlives_a_launch(module):
    arrays = [read_only(rows()), rows(), rows()]
    before = [sys.getrefcount(array) for array in arrays]
    module["axpy"](arrays[0], 1.0, *arrays[1:])
    module["axpy"].bind(arrays[0], 1.0)(*arrays[1:])
    module["axpy"](arrays[1], 1.0, arrays[2], rows())
    with pytest.raises(ptoc.Error):
        module["axpy"](arrays[1], "1", arrays[2], rows())
    with pytest.raises(ptoc.Error):
        module["axpy"](arrays[0], 1.0, *arrays[1:], N=9)
    gc.collect()
    assert [sys.getrefcount(array) for array in arrays] == before


def test_threads_share_a_kernel(work):
    kernel = load(work, "host")["axpy"].bind(rows(500))

    def launch(scale):
        y = rows(500)
        kernel(scale, rows(500), y)
        return (y == scale * rows(500)).all()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(launch, range(40)))


def test_launch_releases_the_gil(module):
    """No thread is ever made to give way here, so the other can run only within a launch."""
    kernel = module["axpy"].bind(rows(500), 1.0, rows(500), rows(500))
    gate, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(gate.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.set()
        assert any(kernel() and ran for _ in range(100_000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_stored_module_from_bytes():
    stored = (ROOT / "test/lit/Runtime/Inputs/version-1/a2a3.ptom").read_bytes()
    assert list(ptoc.load(memoryview(stored))) == ["layer"]
    for contents, message in [
        (stored[:8] + b"\x63" + stored[9:], "format version 99, and this runtime reads"),
        (stored[:-1] + bytes([stored[-1] ^ 1]), "it is damaged"),
        (stored[:100], "it is truncated"),
        (b"", "it is not a ptoc module"),
    ]:
        with pytest.raises(ptoc.Error, match=f"F70001 BAD_MODULE: .*{message}"):
            ptoc.load(contents)
    with pytest.raises(ptoc.Error, match=r"absent\.ptom"):
        ptoc.load("absent.ptom")


def test_run_allocates_the_outputs(module):
    x, total = rows(), rows()
    assert (module["axpy"].run(x, 3, total) == 3 * x).all()
    assert (total == 2 * x).all()
    assert module["axpy"].run(x, 3, total, y=x.copy(), N=3).shape == (3, 2)
    assert module["pick"].bind(rows(4)).run(1, M=1).tolist() == [[2, 3], [2, 3]]


def test_optional_tensors(work):
    program = """kernel k(x: f32[N, 2], bias: f32[B] = none, out y: f32[N, 2], out sums: f32[N] = none) {
      value = x
      if bias != none { value = value + bias[:2] }
      y[:] = value
      if sums != none { sums[:] = sum(value, -1) }
    }"""
    module = load(work, program=program)
    kernel, x, bias = module["k"], rows(), np.array([10, 20], np.float32)
    assert list(module) == ["k"]
    assert [parameter.is_optional for parameter in kernel.parameters] == [False, True, False, True]
    y, sums = kernel.run(x, bias)
    assert (y == x + bias).all()
    assert (sums == y.sum(-1)).all()
    assert (kernel.run(x)[1] == x.sum(-1)).all()
    assert kernel.run(x, None, sums=None)[1] is None
    kernel(x, y=y, B=7)
    assert (y == x).all()


def test_prints_go_to_python(work, capsys):
    kernel = load(work, program='kernel k(n: int, out y: f32[1]) { y[:] = 1; print("got", n) }')["k"]
    lines = []
    kernel.run(1)
    kernel.with_options(print=lines.append).run(2)
    kernel.with_options(print=None).run(3)
    assert (capsys.readouterr().out, lines) == ("got 1\n", ["got 2\n"])
    failing = kernel.with_options(print=lambda text: 1 / 0)
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            failing.run(4)


def test_estimate_and_profile(work):
    program = """kernel k(x: f32[N, 2], ids: i32[1], out y: f32[N, 2]) {
      for i in loop(ids[0]) { y[:] = exp(x + y) }
    }"""
    kernel, ids = load(work, program=program)["k"], np.array([3], np.int32)
    x, y = rows(500) * 0, rows(500) * 0
    estimate = kernel.estimate(x, ids, y)
    assert not y.any()
    assert estimate.cycles == kernel.estimate(ids=ids, N=500).cycles == kernel(x, ids, y).cycles > 0
    with pytest.raises(ptoc.Error, match="the time depends on the elements of 'ids'"):
        kernel.estimate(N=500)
    report = kernel.bind(ids=ids, N=500).profile(estimate=True, trace=work.folder / "trace.json")
    assert "k.pto:2" in report
    assert "traceEvents" in (work.folder / "trace.json").read_text()

    on_host = load(work, "host", program)["k"].bind(x, ids, y)
    assert "k.pto:2" in on_host.profile()
    with pytest.raises(ptoc.Error, match="an estimate needs a cycle model"):
        on_host.estimate()


@pytest.mark.parametrize("target", TARGETS)
def test_the_callers_workspace(work, target):
    program = """kernel k(x: f32[N, 2], inout y: f32[N, 2]) {
      for i in loop(4) { y[:] = (transpose(y, 0, 1) @ x)[:1] * 0 + (y + x) }
    }"""
    kernel, x = load(work, target, program)["k"], rows(3000)
    size = kernel.workspace_bytes(N=3000)
    memory, y = np.full(size + 2, 7, np.uint8), x.copy()
    assert kernel.with_options(workspace=memory[1:-1])(x, y).batches == kernel(x, x.copy()).batches
    assert (y == 5 * x).all()
    assert memory[0] == memory[-1] == 7
    assert (memory != 7).any()
    for wrong, message in [
        (memory[:8], r"k.pto:2:\d+: error: F74001 .*the caller's workspace"),
        (rows(), "rank 1"),
        (memory[::2], "not contiguous"),
        (y.reshape(-1), "shares memory with 'y'"),
    ]:
        with pytest.raises(ptoc.Error, match=message):
            kernel.with_options(workspace=wrong)(x, y)
