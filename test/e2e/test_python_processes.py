"""A launch from Python survives `fork`, and stops at Ctrl-C. Each case is a process, since it could hang."""

import os
import sys
import textwrap

import pytest

from harness import BUILD, TARGETS

PROGRAM = """
kernel wide(x: f32[N], out y: f32[N]) { y[:] = exp(x) }
kernel chain(n: int, inout s: f32[64]) {
  for i in loop(n) { s[:] = sin(s) + 1.0 }
}
kernel only_checks(n: int, inout s: f32[64]) {
  for i in loop(n) { if i * i % 7 == 3 { s[:] = 1.0 } }
}
kernel rows(n: int, inout t: f32[32, 64]) {
  for r in loop(32) { for i in loop(n * (r % 2)) { t[r] = sin(t[r]) + 1.0 } }
}
kernel one_wave(n: int, out y: f32[64]) {
  y[:] = sum(sin(unsqueeze(cast(arange(64), f32), 1) + cast(arange(n), f32)), 1)
}
"""

FORK = """
import ctypes, os, signal, sys
import numpy as np

def load():
    import ptoc
    return ptoc.load("module.ptom")["wide"].with_options(threads=3)

def launch(kernel):
    y = np.zeros(1 << 22, np.float32)
    kernel(np.zeros_like(y), y)
    assert (y == 1).all()

def in_child(work):
    if child := os.fork():
        assert os.waitpid(child, 0)[1] == 0
    else:
        signal.alarm(60)
        work()
        os._exit(0)

def start_openmp_elsewhere():
    nothing = ctypes.cast(ctypes.CDLL(None).getpid, ctypes.c_void_p)
    ctypes.CDLL("libgomp.so.1").GOMP_parallel(nothing, None, 3, 0)
"""

STOP = """
import os, signal, sys, threading
import numpy as np
import ptoc

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.alarm(120)
module = ptoc.load("module.ptom")
s, t = np.zeros(64, np.float32), np.zeros((32, 64), np.float32)
for threads in (1, 2):
    for name, tensor in [("chain", s), ("only_checks", s), ("rows", t), ("one_wave", s)]:
        kernel = module[name].with_options(threads=threads)
        threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            kernel(2**24 if name == "one_wave" else 2**46, tensor)
            sys.exit(f"{name} ran to its end")
        except KeyboardInterrupt:
            print("stopped")
        kernel(1, tensor)
"""


def run_python(work, target, script):
    (work.folder / "k.pto").write_text(PROGRAM)
    work.module("k.pto", target)
    return work.call(sys.executable, "-c", script, env=os.environ | {"PYTHONPATH": str(BUILD / "python")})


@pytest.mark.parametrize("target", TARGETS)
def test_a_launch_after_fork_runs(work, target):
    steps = """
        start_openmp_elsewhere()
        in_child(lambda: launch(load()))  # The library itself is loaded after the fork.
        kernel = load()
        in_child(lambda: launch(kernel))
        launch(kernel)
        in_child(lambda: (launch(kernel), in_child(lambda: launch(kernel)), launch(kernel)))
        launch(kernel)
        print("done")
    """
    assert run_python(work, target, FORK + textwrap.dedent(steps)).stdout == "done\n"


@pytest.mark.parametrize("target", TARGETS)
def test_ctrl_c_stops_a_launch_and_leaves_the_kernel_usable(work, target):
    done = run_python(work, target, STOP)
    assert (done.stdout, done.stderr) == ("stopped\n" * 8, "")
