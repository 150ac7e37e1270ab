"""The rows of the host table."""

from suite import attention, kernels, layers, operators
from suite.workload import Row

HEADLINE = [
    Row("gemm 1024³", lambda: layers.gemm(1024, 1024, 1024), 1.0),
    Row("gemm 16x4096x4096", lambda: layers.gemm(16, 4096, 4096), 1.2),
    Row("softmax 4096x1024", lambda: layers.softmax(4096, 1024), 2.2),
    Row("add_rms_norm 4096x2048", lambda: layers.add_rms_norm(4096, 2048), 1.4),
    Row("rope 2048x16x128", layers.rope, 1.3),
    Row("lstm_gates 1024x4096", layers.lstm_gates, 3.2),
    Row("swiglu 256x1024x2816", layers.swiglu, 1.1),
    Row("flash_attention 8x1024x64", lambda: attention.flash(8, 1024, 64), 1.5),
    Row("paged_decode 8 sequences", lambda: attention.paged(1, 8, "f32"), 2.0),
]

# Those for which ONNX Runtime and OpenVINO set the targets.
ENGINES = [
    Row("engines: linear, bias and GELU 512x768x3072", layers.dense_gelu, 1.2),
    Row("engines: product 1024³", lambda: layers.gemm(1024, 1024, 1024), 1.2),
    Row("engines: product 16x4096x4096", lambda: layers.gemm(16, 4096, 4096), 1.5),
    Row("engines: softmax 4096x1024", lambda: layers.softmax(4096, 1024), 1.5),
    Row("engines: layer norm 4096x768", lambda: layers.layer_norm(4096, 768), 1.6),
    Row("engines: attention as a formula 12x1024x64", lambda: attention.formula(12, 1024), 1.5),
]

VARIATIONS = [
    Row("odd gemm 1001x777x1023", lambda: layers.gemm(1001, 777, 1023)),
    Row("odd gemm 37x1531x2050", lambda: layers.gemm(37, 1531, 2050)),
    Row("odd softmax 20011x77", lambda: layers.softmax(20011, 77)),
    Row("odd add_rms_norm 1999x1531", lambda: layers.add_rms_norm(1999, 1531)),
    Row("odd layer_norm 3001x771", lambda: layers.layer_norm(3001, 771)),
    Row("odd flash_attention 5x1001x80", lambda: attention.flash(5, 1001, 80)),
    Row("bf16 gemm 1024³", lambda: layers.gemm(1024, 1024, 1024, "bf16")),
    Row("bf16 gemm 16x4096x4096", lambda: layers.gemm(16, 4096, 4096, "bf16")),
    Row("bf16 softmax 4096x1024", lambda: layers.softmax(4096, 1024, "bf16")),
    Row("bf16 add_rms_norm 4096x2048", lambda: layers.add_rms_norm(4096, 2048, "bf16")),
    Row("bf16 swiglu 256x1024x2816", lambda: layers.swiglu("bf16")),
    Row("bf16 flash_attention 8x1024x64", lambda: attention.flash(8, 1024, 64, "bf16")),
    Row("linear 1x4096x4096", lambda: layers.linear(1)),
    Row("linear 16x4096x4096", lambda: layers.linear(16)),
    Row("vocabulary softmax 1x151936", lambda: layers.softmax(1, 151936)),
    Row("total of 2²²", lambda: layers.unary("total", lambda x: x.sum(0, keepdim=True), 1 << 22)),
    Row("column_sums 16384x200", lambda: layers.unary("column_sums", lambda x: x.sum(0), 16384, 200)),
    Row("transpose 2000x2000", lambda: layers.unary("transpose", lambda x: x.T.contiguous(), 2000, 2000)),
    Row("cumsum 512x4096", lambda: layers.unary("cumsum", lambda x: x.cumsum(-1), 512, 4096)),
    Row("argsort 64x4096", lambda: layers.argsort(64, 4096)),
    Row("topk 50 of 16x32000", lambda: layers.unary("topk", lambda x: x.topk(50).values, 16, 32000)),
]

KERNELS = [
    Row("arctic_lstm, 64 tokens", kernels.arctic_lstm),
    Row("block_sparse_attention 8x2048x128", attention.block_sparse),
    Row("cache_update, 4096 tokens", kernels.cache_update),
    Row("divisible 256x128x64", kernels.divisible),
    Row("embedding_grad, 8192 tokens", kernels.embedding_grad),
    Row("mla_prolog, 128 tokens", kernels.mla_prolog),
    Row("paged_attention, bf16", lambda: attention.paged(2, 6, "bf16")),
    Row("reinterpret 2x24", kernels.reinterpret),
    Row("routed_ffn, 4096 tokens", kernels.routed_ffn),
    Row("select_experts, 1024 tokens", kernels.select_experts),
    Row("triangular_inverse 2048x16x16", kernels.triangular_inverse),
    Row("w8a8_linear 512x2048x2048", kernels.w8a8_linear),
]

OPERATORS = [
    Row("operator cache_write, 2048 tokens", operators.cache_write),
    Row("operator channel_means, 2 million", operators.channel_means),
    Row("operator expert_offsets, 2048 ids", operators.expert_offsets),
    Row("operator gated_delta_rule, 256 tokens", operators.gated_delta_rule),
    Row("operator linear_gelu, 256x1024x4096", operators.linear_gelu),
    Row("operator mla_prolog_quant, 32 tokens and heads", operators.mla_prolog_quant),
    Row("operator moe_ffn, 64x2048x512", operators.moe_ffn),
    Row("operator moe_gate, 64 tokens", operators.moe_gate),
    Row("operator paged_decode, 8x1024", operators.paged_decode),
    Row("operator short_convolution, 2x512", operators.short_convolution),
    Row("operator swiglu_mlp, 32x1024x3584", operators.swiglu_mlp),
    Row("operator top_p, 151936", operators.top_p),
    Row("operator topk_rows, 1000 of 512x1024", operators.topk_rows),
    Row("operator unpack_nibbles, 1024 rows", operators.unpack_nibbles),
    Row("operator varlen_prefill, 1024 tokens", operators.varlen_prefill),
]
