"""ONNX Runtime and OpenVINO, on the buffers of PyTorch. Weights are constants, which they may pack once."""

import os
from collections.abc import Callable

import onnx
import onnxruntime
import openvino
import torch

from suite.workload import Graph, Outputs, Workload


def versions() -> str:
    return f"ONNX Runtime {onnxruntime.__version__}; OpenVINO {openvino.__version__.split('-')[0]}"


def model_of(work: Workload, graph: Graph, outputs: Outputs) -> bytes:
    def declared(tensors: Outputs) -> str:
        return ", ".join(f"float{list(x.shape)} {name}" for name, x in tensors.items())

    header = '<ir_version: 9, opset_import: ["": 20]>'
    signature = f"g ({declared(fed_inputs(work, graph))}) => ({declared(outputs)})"
    model = onnx.parser.parse_model(f"{header} {signature} {{ {graph.nodes} }}")
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(work.inputs[x].numpy(), x) for x in graph.weights
    )
    return bytes(model.SerializeToString())


def fed_inputs(work: Workload, graph: Graph) -> Outputs:
    return {name: x for name, x in work.inputs.items() if name not in graph.weights}


def threads() -> int:
    return int(os.environ["OMP_NUM_THREADS"])


def allocate(work: Workload) -> Outputs:
    return {name: torch.zeros(like.shape) for name, like in work.function(*work.inputs.values()).items()}


def on_onnx_runtime(work: Workload, graph: Graph) -> Callable[[], Outputs]:
    outputs, options = allocate(work), onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads()
    session = onnxruntime.InferenceSession(model_of(work, graph, outputs), options, ["CPUExecutionProvider"])
    binding = session.io_binding()
    for bind, tensors in (binding.bind_input, fed_inputs(work, graph)), (binding.bind_output, outputs):
        for name, x in tensors.items():
            bind(name, "cpu", 0, onnx.TensorProto.FLOAT, list(x.shape), x.data_ptr())

    def run() -> Outputs:
        session.run_with_iobinding(binding)
        return outputs

    return run


def on_openvino(work: Workload, graph: Graph) -> Callable[[], Outputs]:
    outputs, core = allocate(work), openvino.Core()
    # Left to itself, it would compute in bf16 where the processor can.
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": threads(),
    }
    model = core.read_model(model_of(work, graph, outputs))
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    for name, x in (fed_inputs(work, graph) | outputs).items():
        request.set_tensor(name, openvino.Tensor(x.numpy(), shared_memory=True))

    def run() -> Outputs:
        request.infer(share_outputs=True)
        return outputs

    return run
