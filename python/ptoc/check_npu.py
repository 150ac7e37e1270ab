"""Tries each way of launching on an NPU, and prints what happened."""

import argparse
import sys
from array import array
from collections.abc import Callable
from ctypes import byref, c_void_p

import ptoc
from ptoc._acl import Acl, NpuTensor

PROGRAM = """
kernel step(x: f32[T, 64], w: f32[64, 64], slots: i32[T], inout cache: f32[S, 64]) {
  index_add_(cache, 0, slots, relu(x @ w))
}
"""
ROWS, SLOTS, WIDTH, STEPS = 48, 96, 64, 10
F32, I32 = (2, 32, 1), (0, 32, 1)


class Trials:
    """Small whole numbers keep every result exact."""

    def __init__(self, device: int, target: str) -> None:
        self.acl, self.device = Acl(), device
        self.acl.call("aclrtSetDevice", device)
        self.streams = [self.acl.make("aclrtCreateStream") for _ in range(2)]
        self.module = ptoc.compile(PROGRAM, target=target, device="npu")
        self.x = [(i * 7) % 5 - 2.0 for i in range(ROWS * WIDTH)]
        self.w = [(i * 11) % 7 - 3.0 for i in range(WIDTH * WIDTH)]
        x, w = self._tensor("f", self.x, ROWS, WIDTH), self._tensor("f", self.w, WIDTH, WIDTH)
        self.slots = self._tensor("i", list(range(0, SLOTS, 2)), ROWS)
        self.step = self.module["step"].bind(x, w)

    def _tensor(self, code: str, values: list[float] | list[int], *shape: int) -> NpuTensor:
        address = self.acl.upload(array(code, values).tobytes())
        return NpuTensor(address, self.device, F32 if code == "f" else I32, shape)

    def _check(self, launch: Callable[[NpuTensor], int], pitch: int = WIDTH) -> None:
        """`launch` gives the number of steps that it has made."""
        address = self.acl.upload(bytes(4 * SLOTS * pitch))
        steps = launch(NpuTensor(address, self.device, F32, (SLOTS, WIDTH), (pitch, 1)))
        for stream in self.streams:
            self.acl.call("aclrtSynchronizeStream", stream)
        self.module.wait()
        want = [0.0] * (SLOTS * pitch)
        for row in range(ROWS):
            for column in range(WIDTH):
                total = sum(self.x[row * WIDTH + k] * self.w[k * WIDTH + column] for k in range(WIDTH))
                want[2 * row * pitch + column] = steps * max(total, 0)
        got = array("f", self.acl.download(address, 4 * len(want)))
        if wrong := sum(a != b for a, b in zip(got, want, strict=True)):
            raise ValueError(f"{wrong} of {len(want)} elements are wrong")

    def _steps_on(self, streams: list[c_void_p], cache: NpuTensor) -> int:
        for step in range(STEPS):
            self.step.with_options(stream=streams[step % len(streams)].value)(self.slots, cache)
        return STEPS

    def blocking_launch(self) -> None:
        self._check(lambda cache: self._steps_on([c_void_p()], cache))

    def one_stream(self) -> None:
        self._check(lambda cache: self._steps_on(self.streams[:1], cache))

    def two_streams(self) -> None:
        self._check(lambda cache: self._steps_on(self.streams, cache))

    def strided_tensor(self) -> None:
        self._check(lambda cache: self._steps_on(self.streams[:1], cache), pitch=3 * WIDTH)

    def failed_check(self) -> None:
        def launch(cache: NpuTensor) -> int:
            wrong = self._tensor("i", [SLOTS] * ROWS, ROWS)
            self.step.with_options(stream=self.streams[0].value)(wrong, cache)
            try:
                self.module.wait()
            except ptoc.Error as error:
                if error.name == "VIEW_OUT_OF_RANGE":
                    return 0
                raise
            raise ValueError("an index out of range was not reported")

        self._check(launch)

    def graph_capture(self) -> None:
        def launch(cache: NpuTensor) -> int:
            stream, graph = self.streams[0], c_void_p()
            self.acl.call("aclmdlRICaptureBegin", stream, 0)
            try:
                self._steps_on([stream], cache)
            finally:
                self.acl.call("aclmdlRICaptureEnd", stream, byref(graph))
            for _ in range(2):
                self.acl.call("aclmdlRIExecuteAsync", graph, stream)
            return 2 * STEPS

        self._check(launch)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m ptoc.check_npu", description=__doc__)
    parser.add_argument("device", nargs="?", type=int, default=0)
    parser.add_argument("target", nargs="?", choices=["a2a3", "a5"], default="a2a3")
    options = parser.parse_args()
    print(f"ptoc {ptoc.__version__}, {options.target}, NPU {options.device}", flush=True)
    try:
        trials = Trials(options.device, options.target)
    except ptoc.Error as error:
        sys.exit(str(error))
    failed = False
    for trial in (
        trials.blocking_launch,
        trials.one_stream,
        trials.two_streams,
        trials.strided_tensor,
        trials.failed_check,
        trials.graph_capture,
    ):
        print(trial.__name__.replace("_", " "), end=": ", flush=True)
        try:
            trial()
            print("right")
        except (ptoc.Error, ValueError, AttributeError) as error:
            print(f"FAILED\n{error}")
            failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
