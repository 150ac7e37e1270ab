"""NPU tensors and streams, on the stand-in for CANN, which aborts if it is misused. No NPU is used."""

import gc
import os
import sys
import types
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_void_p

import numpy as np
import pytest

import ptoc
from harness import BUILD, PTO_ISA_ROOT, ROOT, needs_pto_isa
from stand_in import Application
from tensors import rounded

PROGRAM = """
kernel step(x: f32[N, 8], inout total: f32[N, 8]) { total[:] = total * 2 + (x - amax(x, 0, keepdim=true)) }
kernel put(x: f32[N, 8], slots: i32[N], inout cache: f32[S, 8]) {
  scatter_update(cache, -2, slots, x)
  for i in loop(3) { for j in loop(1, submit_before_loop=true) { cache[:] = cache + 1 } }
}
"""
X = np.arange(32, dtype=np.float32).reshape(4, 8)
CENTRED = X - X.max(0)
# All that a warm launch on a stream may call.
QUEUEING = {
    *("aclmdlRICaptureGetInfo", "aclrtQueryEventStatus", "aclrtMemcpyAsync", "launch", "aclrtRecordEvent"),
    *("aclrtCreateEventExWithFlag", "aclrtMallocHost", "aclrtGetDevice", "aclrtSetCurrentContext"),
}


@pytest.fixture
def app(tmp_path, cann, monkeypatch):
    gc.collect()  # Releasing a module calls CANN.
    return Application(tmp_path, cann, monkeypatch)


def names(calls):
    return [call.split()[0] for call in calls]


def zeros(rows):
    return np.zeros((rows, 8), np.float32)


def slots(*values):
    return np.array(values, np.int32)


class Decoder:
    """bench/operators/decoder_step.pto, small, with its tensors and the same steps in NumPy."""

    LAYERS, HIDDEN, INNER, HEADS, KV, D, PAGE, BATCH, MOST = 2, 96, 160, 4, 2, 32, 16, 2, 11

    def __init__(self, steps):
        random = np.random.default_rng(0)
        self.defines = {
            name: getattr(self, name) for name in ("LAYERS", "HIDDEN", "INNER", "HEADS", "KV", "D", "PAGE")
        }
        hidden, inner, width = self.HIDDEN, self.INNER, self.HEADS * self.D
        shapes = {"qkv": (width + 2 * self.KV * self.D, hidden), "output": (hidden, width)}
        shapes |= {"gate": (inner, hidden), "up": (inner, hidden), "down": (hidden, inner)}
        self.weights = {
            name: rounded(random.normal(0, 0.05, (self.LAYERS, *shape)), "bf16")
            for name, shape in shapes.items()
        }
        self.weights["norms"] = rounded(random.normal(size=(self.LAYERS, 2, hidden)), "bf16")
        pages = self.BATCH * self.MOST
        self.cache = rounded(random.normal(size=(2, self.LAYERS, pages, self.KV, self.PAGE, self.D)), "bf16")
        self.table = random.permutation(pages).reshape(self.BATCH, -1).astype(np.int32)
        self.past = (np.arange(steps)[:, None] + [70, 3]).astype(np.int32)
        angles = np.tile(random.normal(size=(steps, self.BATCH, 1, self.D // 2)), 2)
        self.cos, self.sin = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
        self.x = random.normal(size=(steps, self.BATCH, hidden)).astype(np.float32)

    def advance(self):
        for step, b, layer in np.ndindex(len(self.x), self.BATCH, self.LAYERS):
            self._layer(step, b, layer, {name: values[layer] for name, values in self.weights.items()})

    def _layer(self, step, b, layer, w):
        x, past, d = self.x[step, b], self.past[step, b], self.D

        def norm(gains):
            return rounded(x / np.sqrt(np.mean(x * x) + 1e-6) * gains, "bf16")

        heads = (w["qkv"] @ norm(w["norms"][0])).reshape(-1, d)
        qk, v = heads[: -self.KV], heads[-self.KV :]
        turned = np.concatenate([-qk[:, d // 2 :], qk[:, : d // 2]], -1)
        qk = rounded(qk * self.cos[step, b] + turned * self.sin[step, b], "bf16")
        self.cache[:, layer, self.table[b, past // self.PAGE], :, past % self.PAGE] = (
            qk[self.HEADS :],
            rounded(v, "bf16"),
        )
        keys, values = (
            each[layer, self.table[b]].swapaxes(0, 1).reshape(self.KV, -1, d)[:, : past + 1]
            for each in self.cache
        )
        scores = qk[: self.HEADS].reshape(self.KV, -1, d) @ keys.swapaxes(1, 2) / np.sqrt(d)
        weights = np.exp(scores - scores.max(-1, keepdims=True))
        x += w["output"] @ rounded((weights @ values / weights.sum(-1, keepdims=True)).ravel(), "bf16")
        gate, up = (w[name] @ norm(w["norms"][1]) for name in ("gate", "up"))
        x += w["down"] @ rounded(gate / (1 + np.exp(-gate)) * up, "bf16")


def test_a_hundred_decoding_steps_with_no_copy_and_no_wait(app):
    decoder = Decoder(steps=101)
    module = app.compile(ROOT / "bench/operators/decoder_step.pto", defines=decoder.defines)
    app.use(1)
    stream = app.stream()
    weights = {name: app.tensor(values, bf16=True) for name, values in decoder.weights.items()}
    cache, table = app.tensor(decoder.cache, bf16=True), app.tensor(decoder.table)
    x, cos, sin, past = map(app.tensor, (decoder.x, decoder.cos, decoder.sin, decoder.past))
    kernel = module["decoder_step"].bind(table=table, keys=cache[0], values=cache[1], **weights)
    kernel = kernel.with_options(stream=stream)
    app.use(3)
    context = app.context()
    app.calls()

    kernel(x[0], cos[0], sin[0], past[0])
    assert "aclrtMemcpy" not in names(app.calls())
    for step in range(1, 101):
        kernel(x[step], cos[step], sin[step], past[step])
    calls = app.calls()
    assert set(names(calls)) <= QUEUEING
    launches = calls.count("launch 20 on 1")
    assert names(calls).count("launch") == launches >= 100
    for direction in ("in", "out"):  # A task table goes in, and its reports come out.
        assert sum(call.startswith(f"aclrtMemcpyAsync {direction}") for call in calls) == launches
    assert app.context() == context

    app.use(1)
    assert (x.read() == decoder.x).all(), "the stream has run nothing yet"
    app.synchronise(stream)
    module.wait()
    decoder.advance()
    np.testing.assert_allclose(x.read(), decoder.x, rtol=2e-2, atol=2e-2)
    np.testing.assert_allclose(cache.read(), decoder.cache, rtol=2e-2, atol=2e-2)


def test_each_launch_runs_on_its_tensors_device(app):
    step = app.compile(PROGRAM)["step"]
    assert not [call for call in app.calls()[2:] if "SetDevice" in call], "loading touches no device"
    totals = {}
    for device in (2, 5):
        app.use(device)
        totals[device] = app.tensor(X), app.tensor(zeros(4))
    for device in (2, 5, 2):
        step(*totals[device])
        assert f"launch 20 on {device}" in app.calls()
    assert (totals[5][1].read() == CENTRED).all()
    with pytest.raises(ptoc.Error, match="'total' is on NPU 5, but 'x' is on another"):
        step(totals[2][0], totals[5][1])
    with pytest.raises(
        ptoc.Error, match=r"'x' is on an NPU, but this module runs in CPU memory(?s:.*)--device=npu"
    ):
        ptoc.compile(PROGRAM)["step"](*totals[5])
    with pytest.raises(ptoc.Error, match="outputs are allocated on an NPU only beside PyTorch's"):
        ptoc.compile("kernel k(x: f32[N, 8], out y: f32[N, 8]) { y[:] = x }")["k"].run(totals[5][0])


def test_a_stream_of_the_applications_own_context(app):
    context = app.acl.make("aclrtCreateContext", 0).value
    stream, total = app.stream(), app.tensor(zeros(4))
    app.compile(PROGRAM)["step"].with_options(stream=stream)(app.tensor(X), total)
    assert app.context() == context
    app.synchronise(stream)
    assert (total.read() == CENTRED).all()


def test_tensors_in_cpu_memory_mix_with_those_on_the_npu(app):
    stream, total, x = app.stream(), app.tensor(zeros(4)), X.copy()
    step = app.compile(PROGRAM)["step"].with_options(stream=stream)
    step(x, total)
    app.calls()
    x *= 3
    step(x, total)
    x[:] = np.nan
    assert set(names(app.calls())) <= QUEUEING, "a small input is queued too"
    on_host = zeros(4)
    step(total, on_host)
    assert (on_host == 5 * CENTRED).all(), "an output in CPU memory is waited for"

    pair = np.ones((4, 2, 8), np.float32)
    step(X, pair[:, 1])
    assert (pair[:, 0] == 1).all()
    assert (pair[:, 1] == 2 + CENTRED).all()


def test_launches_on_two_streams_take_turns(app):
    """They belong to two modules and come from two threads, and the stand-in would run them at once."""
    x = app.tensor(X)

    def serve(module, stream, total):
        for _ in range(10):
            module["step"].with_options(stream=stream)(x, total)

    lanes = [(app.compile(PROGRAM), app.stream(), app.tensor(zeros(4))) for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(serve, *zip(*lanes, strict=True)))
    assert "aclrtSynchronizeStream" not in app.calls()
    for _, stream, total in lanes:
        app.synchronise(stream)
        assert (total.read() == 1023 * CENTRED).all()


@pytest.fixture(params=["simulator", "old launcher", pytest.param("emitted C++", marks=needs_pto_isa)])
def cores(request, app, monkeypatch):
    if request.param == "old launcher":
        monkeypatch.setenv("STAND_IN_CXX", os.environ["STAND_IN_CXX"] + " -DSTAND_IN_OLD_LAUNCHER")
    if request.param == "emitted C++":
        flags = f"-std=c++23 -w -D__CPU_SIM -I{PTO_ISA_ROOT}/include -static-libstdc++"
        monkeypatch.setenv("STAND_IN_CXX", f"{os.environ.get('CXX', 'clang++-19')} {flags}")
    return request.param


def test_a_failed_check_cancels_the_rest_of_its_launch_only(app, cores):
    module, stream = app.compile(PROGRAM), app.stream()
    caches = [app.tensor(zeros(6)) for _ in range(3)]
    put = module["put"].with_options(stream=stream).bind(app.tensor(X))
    right, wrong = app.tensor(slots(5, 0, 2, 3)), app.tensor(slots(5, 0, 77, 3))
    failure = r"<stdin>:4:\d+: error: FC9001 .*index 77"
    assert put(right, caches[0]).batches > 3
    if cores == "old launcher":  # It would run the later batches, so the host has to look.
        with pytest.raises(ptoc.Error, match=failure):
            put(wrong, caches[1])
        put(right, caches[2])
    else:
        put(wrong, caches[1])
        put(right, caches[2])
        with pytest.raises(ptoc.Error, match=failure + "(?s:.*)in an earlier launch"):
            module.wait()
    module.wait()
    want = zeros(6) + 3
    want[[5, 0, 2, 3]] += X
    assert [
        (cache.read() == values).all() for cache, values in zip(caches, [want, 0, want], strict=True)
    ] == [True] * 3


def test_a_failed_check_is_the_error_of_a_later_launch(app):
    module, stream, cache = app.compile(PROGRAM), app.stream(), app.tensor(zeros(6))
    put = module["put"].bind(app.tensor(X), cache=cache)
    right, wrong = app.tensor(slots(5, 0, 2, 3)), app.tensor(slots(5, 0, 77, 3))
    put.with_options(stream=stream)(wrong)
    app.synchronise(stream)
    with pytest.raises(ptoc.Error, match=r"index 77(?s:.*)in an earlier launch"):
        put.with_options(stream=stream)(right)
    module.wait()
    assert (cache.read() == 0).all(), "the launch that reports it does not run"
    with pytest.raises(ptoc.Error, match="index 77") as caught:
        put(wrong)
    assert "earlier" not in caught.value.message, "without a stream it is the launch's own"


def test_a_graph_captures_warm_launches(app):
    module, stream, side = app.compile(PROGRAM), app.stream(), app.stream()
    x, total, cache, indices = (
        app.tensor(X),
        app.tensor(zeros(4)),
        app.tensor(zeros(6)),
        app.tensor(slots(0, 1, 2, 3)),
    )
    step, put = (module[name].with_options(stream=side) for name in ("step", "put"))
    with app.capture(side), pytest.raises(ptoc.Error, match="cannot capture this launch, as it allocates"):
        step(x, total)
    step.with_options(stream=stream)(x, total)
    put.with_options(stream=stream)(X, indices, cache)
    app.synchronise(stream)
    with app.capture(side) as replay:
        step(x, total)
        put(total, indices, cache)
        with pytest.raises(
            ptoc.Error, match="cannot capture this launch, as it takes a tensor in CPU memory"
        ):
            step(X, total)
    module.wait()
    for _ in range(2):
        replay(stream)
        step.with_options(stream=stream)(x, total)
    app.synchronise(stream)
    module.wait()
    assert (total.read() == 31 * CENTRED).all()
    assert (cache.read()[:4] == 15 * CENTRED + 3).all()

    wrong = slots(0, 1, 77, 3).tobytes()
    app.acl.call("aclrtMemcpy", c_void_p(indices.address), c_void_p(16), wrong, c_void_p(16), 1)
    replay(stream)
    app.synchronise(stream)
    with pytest.raises(ptoc.Error, match=r"index 77(?s:.*)last replay"):
        module.wait()
    module.wait()


def test_the_branches_of_a_graph_take_turns(app):
    step, main, branch = app.compile(PROGRAM)["step"].bind(app.tensor(X)), app.stream(), app.stream()
    totals = {stream: app.tensor(zeros(4)) for stream in (main, branch)}
    step(app.tensor(zeros(4)))
    with app.capture(main) as replay:
        app.order(main, branch)
        for stream in (main, branch) * 2:
            step.with_options(stream=stream)(totals[stream])
        app.order(branch, main)
    replay(main)
    app.synchronise(main)
    assert all((total.read() == 3 * CENTRED).all() for total in totals.values())


def test_a_host_read_is_named_at_compile_time_and_waits(app):
    source = """kernel k(count: i32[1], x: f32[N, 8], inout y: f32[N, 8]) {
      n = count[0]
      y[:n] = y[:n] + x[:n]
    }"""
    with pytest.warns(
        ptoc.CompileWarning, match=r"<stdin>:2:\d+: warning: .*the host reads this element of 'count'"
    ):
        module = app.compile(source)
    stream, x, y, count = app.stream(), app.tensor(X), app.tensor(zeros(4)), app.tensor(slots(3))
    kernel = module["k"].with_options(stream=stream).bind(x=x, y=y)
    kernel(count)
    assert "aclrtSynchronizeStream" in app.calls()
    kernel(slots(2))
    assert "aclrtSynchronizeStream" not in app.calls(), "the host reads a tensor in CPU memory where it lies"
    module.wait()
    assert (y.read() == X * [[2], [2], [1], [0]]).all()
    with app.capture(stream), pytest.raises(ptoc.Error, match="makes the host read device memory"):
        kernel(count)


def test_the_callers_workspace(app):
    source = "kernel k(x: f32[N, 64], w: f32[64, 64], out y: f32[N, 64]) { y[:] = (x @ w) @ w + 1 }"
    module, stream = app.compile(source), app.stream()
    x, w = np.ones((300, 64), np.float32), np.eye(64, dtype=np.float32) * 2
    kernel = module["k"].bind(app.tensor(x), app.tensor(w))
    size, y = kernel.workspace_bytes(), app.tensor(x)
    workspace = app.tensor(np.zeros(size + 1, np.uint8))[1:]
    app.calls()
    assert 0 < kernel.with_options(stream=stream, workspace=workspace)(y).workspace_bytes <= size
    assert names(app.calls()).count("aclrtMalloc") == 1, "for the task table"
    module.wait()
    assert (y.read() == 5).all()
    with pytest.raises(ptoc.Error, match="the workspace is not on the device"):
        kernel.with_options(workspace=np.zeros(size, np.uint8))(y)


def test_releasing_a_module_waits_for_its_work(app):
    stream, total = app.stream(), app.tensor(zeros(4))
    app.compile(PROGRAM)["step"].with_options(stream=stream)(app.tensor(X), total)
    gc.collect()
    assert (total.read() == CENTRED).all()


def test_tensors_of_torch_npu_go_on_its_current_stream(app, monkeypatch):
    """torch_npu needs hardware, so this has the little of it that ptoc touches."""
    app.use(1)
    stream, asked = app.stream(), []
    device = type("Device", (), {"type": "npu", "index": 1})()

    class Tensor:
        is_cpu, requires_grad, dtype, shape, format = False, False, "float32", (4, 8), 2

        def __init__(self, values):
            self.memory, self.device = app.tensor(values), device
            self.data_ptr, self.stride, self.is_neg = (
                lambda: self.memory.address,
                lambda: (8, 1),
                lambda: False,
            )

    def current_stream(index):
        asked.append(index)
        return types.SimpleNamespace(npu_stream=stream)

    npu = types.SimpleNamespace(current_stream=current_stream)
    torch = types.SimpleNamespace(
        Tensor=Tensor, npu=npu, empty=lambda size, dtype, device: np.empty(size, dtype)
    )
    monkeypatch.setitem(sys.modules, "torch", torch)
    monkeypatch.setitem(
        sys.modules, "torch_npu", types.SimpleNamespace(get_npu_format=lambda tensor: tensor.format)
    )
    x, total = Tensor(X), Tensor(zeros(4))
    step = app.compile(PROGRAM)["step"]
    step.bind(x, total)()
    step(x, total=total)
    step(x, total)
    assert asked == [1, 1, 1], "asking is what sends torch_npu's own queue ahead"
    assert (total.memory.read() == 0).all()
    app.synchronise(stream)
    assert (total.memory.read() == 7 * CENTRED).all()
    x.format = 29
    with pytest.raises(ptoc.Error, match="private format such as NZ"):
        step(x, total)


def test_the_command_for_a_real_npu(app, work):
    environment = os.environ | {"PYTHONPATH": str(BUILD / "python")}
    printed = work.call(sys.executable, "-m", "ptoc.check_npu", "2", env=environment).stdout
    assert printed.count(": right\n") == 6
    assert "launch 20 on 2" in app.calls()
