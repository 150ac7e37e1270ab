"""An application on the stand-in for an NPU: its tensors, its streams, and the calls that were made."""

import contextlib
from ctypes import byref, c_void_p

import numpy as np

import ptoc
from harness import BUILD
from ptoc._acl import Acl, NpuTensor

CODES = {"i": 0, "u": 1, "f": 2}
BFLOAT = 4
CORES = f"-Wl,--no-as-needed,-rpath,{BUILD}/lib {BUILD}/lib/libstand-in-cores.so"


class OnNpu:
    """A copy of an array on a device. Indexing gives views, as NumPy's would be."""

    def __init__(self, acl, device, layout, start, whole, is_bf16):
        self._acl, self._device, self._is_bf16 = acl, device, is_bf16
        self._layout, self._start, self._whole = layout, start, whole
        code = BFLOAT if is_bf16 else CODES[layout.dtype.kind]
        self.address = start + layout.ctypes.data - whole.ctypes.data
        strides = tuple(stride // layout.itemsize for stride in layout.strides)
        self._tensor = NpuTensor(self.address, device, (code, 8 * layout.itemsize, 1), layout.shape, strides)
        self.shape = layout.shape

    def __getitem__(self, index):
        return OnNpu(self._acl, self._device, self._layout[index], self._start, self._whole, self._is_bf16)

    def __dlpack__(self):
        return self._tensor.__dlpack__()

    def __dlpack_device__(self):
        return self._tensor.__dlpack_device__()

    def read(self):
        """What the device holds now, whatever is still queued. The thread must be on that device."""
        self._whole.reshape(-1)[:] = np.frombuffer(
            self._acl.download(self._start, self._whole.nbytes), self._whole.dtype
        )
        return (
            (self._layout.astype(np.uint32) << 16).view(np.float32) if self._is_bf16 else self._layout.copy()
        )


class Application:
    def __init__(self, folder, cann, monkeypatch):
        self._log = folder / "calls"
        monkeypatch.delenv("PTO_ISA_ROOT", raising=False)
        for name, value in {
            "ASCEND_HOME_PATH": cann,
            "PTOC_CACHE_DIR": folder / "cache",
            "STAND_IN_MODULES": folder / "cache",
            "STAND_IN_LOG": self._log,
            "STAND_IN_CXX": f"c++ -DSTAND_IN_SIMULATOR {CORES}",
        }.items():
            monkeypatch.setenv(name, str(value))
        self.acl = Acl()
        self.use(0)

    def use(self, device):
        self.acl.call("aclrtSetDevice", device)
        self.device = device

    def context(self):
        return self.acl.make("aclrtGetCurrentContext").value

    def compile(self, source, **options):
        return ptoc.compile(source, device="npu", **options)

    def tensor(self, values, bf16=False):
        whole = np.array(values, order="C")
        if bf16:
            whole = (whole.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
        return OnNpu(self.acl, self.device, whole, self.acl.upload(whole.tobytes()), whole, bf16)

    def stream(self):
        return self.acl.make("aclrtCreateStream").value

    def synchronise(self, stream):
        self.acl.call("aclrtSynchronizeStream", c_void_p(stream))

    def order(self, first, then):
        """Makes the stream `then` wait for what is on `first`."""
        event = self.acl.make("aclrtCreateEventExWithFlag", 1)
        self.acl.call("aclrtRecordEvent", event, c_void_p(first))
        self.acl.call("aclrtStreamWaitEvent", c_void_p(then), event)

    @contextlib.contextmanager
    def capture(self, stream):
        """Gives a function that replays the graph on a stream."""
        graph = c_void_p()
        self.acl.call("aclmdlRICaptureBegin", c_void_p(stream), 0)
        try:
            yield lambda on: self.acl.call("aclmdlRIExecuteAsync", graph, c_void_p(on))
        finally:
            self.acl.call("aclmdlRICaptureEnd", c_void_p(stream), byref(graph))

    def calls(self):
        """Those since it was last asked."""
        calls = self._log.read_text().splitlines()
        self._log.write_text("")
        return calls
