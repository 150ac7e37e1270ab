"""PyPTO kernels on the tensors of torch_npu. It and CANN are stand-ins, so no NPU is used."""

import gc
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import ptoc.pypto as pypto
from pypto_fixtures import fresh_session, numbers  # noqa: F401
from stand_in import Application

ND, NZ = 2, 29


class Tensor:
    is_cpu, is_npu, requires_grad, dtype, __dlpack__ = False, True, False, "float32", None
    device = type("Device", (), {"type": "npu", "index": 0})()

    def __init__(self, memory, format=ND):
        self.memory, self.format, self.shape, self.nbytes = memory, format, (4, 8), 128
        self.data_ptr, self.stride, self.is_neg = lambda: memory.address, lambda: (8, 1), lambda: False


@pytest.fixture
def app(tmp_path, cann, monkeypatch, session):
    gc.collect()  # Releasing a module calls CANN.
    app = Application(tmp_path, cann, monkeypatch)
    stream = app.stream()
    npu = SimpleNamespace(
        current_stream=lambda index: SimpleNamespace(npu_stream=stream),
        synchronize=lambda: app.synchronise(stream),
        get_soc_version=lambda: 220,
    )
    torch = SimpleNamespace(Tensor=Tensor, npu=npu, empty=lambda size, dtype, device: np.empty(size, dtype))
    torch_npu = SimpleNamespace(
        npu=npu, get_npu_format=lambda x: x.format, npu_format_cast=lambda x, format: Tensor(x.memory, format)
    )
    monkeypatch.setitem(sys.modules, "torch", torch)
    monkeypatch.setitem(sys.modules, "torch_npu", torch_npu)
    session.target = None
    return app


def test_a_kernel_is_queued_on_the_current_stream(app):
    @pypto.jit
    def double(x: pypto.Tensor([pypto.DYNAMIC, 8]), y: pypto.Tensor([pypto.DYNAMIC, 8])):
        y[:] = x * 2.0

    values = numbers(4, 8)
    x, y = Tensor(app.tensor(values), NZ), Tensor(app.tensor(values * 0))
    double(x, y)
    assert not y.memory.read().any()
    pypto.runtime._device_synchronize()
    assert (y.memory.read() == values * 2).all()
    with pytest.raises(pypto.Error, match="private format such as NZ"):
        double(y, x)


def test_the_host_launcher_uses_the_npu_too(app):
    x, y = numbers(4, 8), np.zeros((4, 8), np.float32)
    a, b = pypto.from_torch(x), pypto.from_torch(y)
    with pypto.function("main", a, b):
        b[:] = a + 1.0
    pypto.runtime._device_run_once_data_from_host(a, b)
    assert (y == x + 1).all()
    assert any(call.startswith("launch") for call in app.calls())
