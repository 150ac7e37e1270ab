"""The scripts of a PyPTO checkout that the suite runs, and how."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

# A function of a script, and its arguments.
Call = tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Case:
    """Without `calls`, the script runs as `__main__`. Some mains need many gigabytes."""

    script: str
    calls: Sequence[Call] = ()
    # The script's comparison, if it may miss in a few elements.
    lenient: str = ""
    # The script calls `torch.allclose` and drops the answer.
    drops_comparison: bool = False
    # The script's comparison lets NaN pass.
    accepts_nan: bool = False
    # Two examples ask for PyTorch's very bits in bf16, which the order of a sum changes for some inputs.
    seed: int = 0

    @property
    def name(self) -> str:
        return Path(self.script).stem


def _in(folder: str, names: str) -> list[Case]:
    return [Case(f"{folder}/{name}.py") for name in names.split()]


EXAMPLES = [
    *_in("examples/00_hello_world", "hello_world"),
    *_in("examples/01_beginner", "basic/basic_ops tiling/tiling_config"),
    *_in("examples/01_beginner/compute", "elementwise_ops matmul_ops reduce_ops"),
    *_in("examples/01_beginner/transform", "add_scalar_loop_view_assemble transform_ops"),
    Case("examples/02_intermediate/basic_nn/ffn/ffn_module.py", seed=4),
    Case("examples/02_intermediate/basic_nn/layer_normalization/layer_norm.py"),
    *_in("examples/02_intermediate/controlflow", "condition/condition loop/loop"),
    *_in("examples/02_intermediate/controlflow/others", "dynamic kernel_input"),
    *_in("examples/02_intermediate/operators", "activation/activation softmax/softmax"),
    *_in("examples/03_advanced", "aclgraph/aclgraph patterns/function/function patterns/function/multi_jit"),
    Case("examples/03_advanced/advanced_nn/attention/attention.py", drops_comparison=True),
]

_V32, _V4, _GLM = "models/deepseek_v32_exp/deepseekv32", "models/deepseek_v4", "models/glm_v4_5"
_SPARSE = [("test_sfa_bf16_b4_s2_seq64k_total_int8_d",)]
_QAT = [
    *((f"test_asymmetric_per_group{way}", 1024, 2048, 128, 2, 1e-4, 0.99) for way in ("", "_backward")),
    *((f"test_symmetric_per_channel{way}", 1024, 2048, 4, 1e-4) for way in ("", "_backward")),
    *((f"test_symmetric_per_tensor{way}", 1024, 2048, 8, 1e-4) for way in ("", "_backward")),
]

MODELS = [
    *_in("models", "arctic/test_sum_lstm kimi/test_block_attn_res qwen3_next/qwen3_next_gated_delta_rule"),
    Case("models/qat/test_qat.py", _QAT),
    *_in(_GLM, "glm_gate glm_select_experts glm_ffn_shared_expert_quant glm_attention_pre_quant"),
    *_in(_GLM, "glm_moe_fusion glm_moe_fusion_mix"),
    Case(f"{_GLM}/glm_attention.py", [("test_ifa",)]),
    Case(f"{_GLM}/glm_attention_fusion.py", [("test_attention",)], lenient="compare"),
    *_in(_V4, "test_hc_pre test_mla_prolog_v4 test_mla_prolog_quant_v4"),
    Case(f"{_V4}/test_lightning_indexer_prolog_quant_v4.py"),
    Case(f"{_V4}/test_win_attention.py", accepts_nan=True),
    Case(f"{_V4}/test_compress_flash_attention.py", accepts_nan=True),
    Case(f"{_V4}/test_sparse_compress_flash_attention.py", [("test_sfa_bf16_b64_s2_seq8k_d",)]),
    Case(
        f"{_V4}/test_compressor.py",
        [("test_comp_128",), ("test_comp_4",), ("test_comp_indexer",)],
        lenient="assert_allclose",
    ),
    Case(f"{_V32}_lightning_indexer_prolog_quant.py"),
    Case(f"{_V32}_mla_prolog_quant.py"),
    Case(f"{_V32}_mla_indexer_prolog_quant.py"),
    Case(f"{_V32}_lightning_indexer_quant.py", [("test_lightning_indexer_topk_quant_4_b_2_s1_64k_s2",)]),
    Case(f"{_V32}_sparse_flash_attention_quant.py", _SPARSE),
    Case(f"{_V32}_sparse_attention_antiquant.py", _SPARSE),
]

# These reach the kernels that nothing above calls, and that are no variant of one that it does.
FOR_OTHER_KERNELS = [
    Case(
        "examples/01_beginner/compute/elementwise_ops.py", [("test_exp2_basic", 0), ("test_expm1_basic", 0)]
    ),
    Case("models/qwen3_next/qwen3_next_gated_delta_rule.py", [("test_b1_nqk2_nv4_s1026",)]),
    # Its own check wants the trace of PyPTO's simulator.
    Case("examples/03_advanced/cost_model/cost_model.py", [("softmax", *torch.zeros(2, 32, 32, 1, 256))]),
]

# Kernels that PyPTO cannot compile either, and that nothing calls.
BROKEN = {"attention_kernel": "it passes a list to `transpose`, which takes two axes"}
