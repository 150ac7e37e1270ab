"""The stand-in for torch_npu. It changes PyTorch for good, so its checks run in one process of their own."""

import importlib.util
import os
import sys

import pytest

import ptoc

SCRIPT = """
import pypto, torch, torch_npu

@pypto.frontend.jit
def double(x: pypto.Tensor([pypto.DYNAMIC], pypto.DT_BF16), y: pypto.Tensor([pypto.DYNAMIC])):
    y[:] = x * 2.0

torch.npu.set_device(0)
host = torch.arange(4, dtype=torch.bfloat16)
x, y = host.npu(), torch.zeros(4, dtype=torch.bfloat16, device="npu:0")
assert (x.device.type, (x + 1).device.index, x.cpu().device.type) == ("npu", 0, "cpu")
assert x.npu() is x and x.data_ptr() != host.data_ptr() != x.cpu().data_ptr()

graph = torch.npu.NPUGraph()
with torch.npu.graph(graph):
    double(x + 1, y)
assert not y.any()
x.copy_(host * 3)
graph.replay()
assert y.tolist() == [2, 8, 14, 20]

library = torch.library.Library("mine", "FRAGMENT")
library.define("double(Tensor x) -> Tensor")

@torch.library.impl(library, "double", "NPU")
def operator(x):
    double(x, y := torch.empty_like(x))
    return y

assert torch.compile(torch.ops.mine.double)(x).tolist() == [0, 6, 12, 18]

assert torch_npu.get_npu_format(torch_npu.npu_format_cast(x, 29)) == 29
assert torch.ones(40).npu().topk(3).indices.tolist() == [0, 1, 2]
codes, scale = torch_npu.npu_dynamic_quant(torch.tensor([[254.0, -3.0, 100.0]]).npu())
assert (codes.tolist(), scale.tolist()) == ([[127, -2, 50]], [2])
product = torch_npu.npu_quant_matmul(codes, codes.T, scale, output_dtype=torch.float32)
assert product.item() == 2 * (127**2 + 4 + 2500)
"""


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="PyTorch is not installed")
def test_cpu_tensors_pass_for_an_npus(work):
    (work.folder / "script.py").write_text(SCRIPT)
    environment = os.environ | {"PYTHONPATH": os.path.dirname(ptoc.__path__[0]), "PTOC_CACHE_DIR": "cache"}
    done = work.call(sys.executable, "-m", "ptoc.pypto", "--target=a2a3", "script.py", env=environment)
    assert "CPU tensors stand in" in done.stderr
