"""PyTorch's tensors and operators. `scripts/test torch` runs these; without PyTorch they are skipped."""

import runpy

import pytest

import ptoc
from harness import ROOT, TARGETS

torch = pytest.importorskip("torch")

PROGRAM = """
kernel norm(x: bf16[T, 64], bias: bf16[64] = none, out y: bf16[T, 64]) {
  value = rms_norm(x)
  if bias != none { value = value + bias }
  y[:] = value
}
kernel put(x: f32[T, 8], slots: i32[T], scale: float, inout cache: f32[S, 8]) {
  scatter_update(cache, -2, slots, x * scale)
}
kernel widen(x: f4e2m1[T, N], out wide: f8e4m3[T, N], out copy: f4e2m1[T, N]) {
  wide[:] = cast(x, f8e4m3)
  copy[:] = x
}
kernel shapes(x: f32[N], n: int, inout calls: i32[1],
              out a: f32[2 * N + n], out b: i32[min((N + 3) // 4, lambda)]) {
  a[:] = 1.0
  a[:N] = x
  b[:1] = calls
  calls[:] = calls + 1
}
"""


@pytest.fixture(scope="module", params=TARGETS)
def module(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PTOC_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path_factory.mktemp("inductor")))
        torch.manual_seed(0)
        yield ptoc.compile(PROGRAM, target=request.param)


def rms_norm(x):
    return torch.nn.functional.rms_norm(x.float(), [64], eps=1e-6).bfloat16()


def indices(*values):
    return torch.tensor(values, dtype=torch.int32)


def test_tensors_are_used_where_they_lie(module):
    fused = torch.randn(5, 192).bfloat16()
    x, want = fused[:, 64:128], rms_norm(fused[:, 64:128])
    torch.testing.assert_close(module["norm"].run(x), want)
    module["norm"](x, None, x)
    torch.testing.assert_close(fused[:, 64:128], want)

    weight = torch.nn.Parameter(torch.ones(3, 64).bfloat16())
    assert module["norm"].run(weight).shape == (3, 64)
    for wrong, message in [
        (weight, "read-only"),
        (weight.detach().to_sparse(), "cannot be passed"),
        (weight.to("meta").detach(), "no data"),
    ]:
        with pytest.raises(ptoc.Error, match=message):
            module["norm"](weight, y=wrong)


def test_opcheck(module):
    x, cache = torch.randn(3, 64).bfloat16(), torch.zeros(6, 2, 8)
    for name, arguments in [
        ("norm", (x,)),
        ("norm", (x.t().contiguous().t(), x[0])),
        ("put", (torch.randn(2, 8), indices(4, 1), 2.0, cache[:, 1])),
        ("shapes", (torch.randn(9), 3, indices(0), 100)),
    ]:
        assert set(torch.library.opcheck(ptoc.torch.op(module[name]), arguments).values()) == {"SUCCESS"}


def test_shapes_and_mutation(module):
    shapes, calls = ptoc.torch.op(module["shapes"]), indices(7)
    a, b = shapes(torch.zeros(5), 1, calls, 100)
    assert (a.tolist(), b.tolist(), calls.tolist()) == ([0] * 5 + [1] * 6, [7, 0], [8])
    with pytest.raises(ptoc.Error, match="axis 0 of 'a' would be -10"):
        shapes(torch.zeros(5), -20, calls, 100)
    columns = torch.zeros(8, 3)
    ptoc.torch.op(module["put"])(torch.ones(1, 1).expand(1, 8), indices(2), 3.0, columns.t())
    assert columns.tolist() == [[0, 0, 3]] * 8
    with pytest.raises(ptoc.Error, match="bound arguments"):
        ptoc.torch.op(module["put"].bind(scale=1.0))


def test_one_whole_graph_serves_every_size(module):
    norm, put, shapes = (ptoc.torch.op(module[name]) for name in ("norm", "put", "shapes"))

    def step(x, slots, cache, calls):
        put(norm(x * 2)[:, :8].float(), slots, 2.0, cache)
        return shapes(cache[:, 0].contiguous(), 1, calls, 100)[0] + 1

    compiled = torch.compile(step, fullgraph=True, dynamic=True)
    for rows, size in [(3, 11), (5, 20)]:
        x, slots = torch.randn(rows, 64).bfloat16(), torch.randperm(size, dtype=torch.int32)[:rows].clone()
        got, want = ((torch.zeros(size, 8), indices(0)) for _ in range(2))
        with torch.compiler.set_stance("default" if rows == 3 else "fail_on_recompile"):
            torch.testing.assert_close(compiled(x, slots, *got), step(x, slots, *want))
        torch.testing.assert_close(got, want)
        assert got[0].any()


@pytest.mark.parametrize("target", TARGETS)
def test_a_model_of_transformers_keeps_its_tokens(target, tmp_path, monkeypatch):
    transformers = pytest.importorskip("transformers")
    monkeypatch.setenv("PTOC_CACHE_DIR", str(tmp_path))
    torch.manual_seed(0)
    sizes = {"hidden_size": 96, "intermediate_size": 200, "num_hidden_layers": 2, "num_attention_heads": 4}
    model = transformers.LlamaForCausalLM(
        transformers.LlamaConfig(vocab_size=500, initializer_range=0.2, **sizes)
    )
    for name, weight in model.named_parameters():
        if "norm" in name:
            torch.nn.init.uniform_(weight, 0.5, 1.5)
    prompt = torch.randint(3, 500, (2, 7))

    def generate():
        with torch.profiler.profile() as profile:
            tokens = model.generate(prompt, max_new_tokens=12, min_new_tokens=12, do_sample=False)
        return tokens.tolist(), [event.name for event in profile.events()]

    original, _ = generate()
    assert len(set(original[0][7:])) > 6
    assert (
        runpy.run_path(str(ROOT / "examples/pytorch/replace_layers.py"))["replace_layers"](model, target) == 7
    )
    replaced, operators = generate()
    assert replaced == original
    assert sum(name.startswith("ptoc::") for name in operators) == 7 * 12
    assert not {"aten::silu", "aten::rsqrt"} & set(operators)


def test_an_operator_on_narrow_types(module):
    raw = torch.arange(16, dtype=torch.uint8).reshape(2, 8)
    wide, copy = ptoc.torch.op(module["widen"])(raw.view(torch.float4_e2m1fn_x2))
    assert wide.dtype == torch.float8_e4m3fn
    assert wide[0, ::2].float().tolist() == [0, 0.5, 1, 1.5, 2, 3, 4, 6]
    assert torch.equal(copy, raw)
