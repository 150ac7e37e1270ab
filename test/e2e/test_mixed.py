"""Mixed tasks on the simulator and on PTO-ISA's CPU simulator."""

import pytest

from harness import ROOT, needs_pto_isa
from tensors import to_bytes

ATTENTION = f"""include "{ROOT}/examples/online_softmax.pto"
kernel causal(q: f16[H, S, 32], k: f16[H, S, 32], v: f16[H, S, 32], out o: f32[H, S, 32]) {{
  future = triu(full([32, 32], -inf, f32), diagonal=1)
  for h in loop(H) {{
    for i in loop(0, S, 32) {{
      peak = tensor([32, 1], f32); total = tensor([32, 1], f32); acc = tensor([32, 32], f32)
      reset(peak, total, acc)
      for j in loop(0, i, 32) {{
        scores = matmul(q[h, i:i + 32], k[h, j:j + 32], f32, b_trans=true)
        accumulate(scores, v[h, j:j + 32], peak, total, acc)
      }}
      last = matmul(q[h, i:i + 32], k[h, i:i + 32], f32, b_trans=true)
      accumulate(last + future, v[h, i:i + 32], peak, total, acc)
      o[h, i:i + 32] = acc / total
    }}
  }}
}}
"""
# More trips than groups, inner loops of 0 to 9 trips, and a last block that leaves the second lane no rows.
SIZES = ["--random-inputs", "--arg=H=3", "--arg=S=295"]
VERIFY = ["--verify", "--rtol=1e-3", "--atol=1e-3"]


@pytest.fixture
def attention(work):
    (work.folder / "causal.pto").write_text(ATTENTION)
    return ["causal.pto", *SIZES]


@pytest.mark.parametrize("device", ["sim", pytest.param("vendor-sim", marks=needs_pto_isa)])
def test_attention_is_one_task_on_each_core(work, attention, device):
    stats = work.stats(work.binary, "run", *attention, f"--device={device}", *VERIFY)
    assert stats["waves"] == 2  # The first builds the mask.
    assert stats["tasks"] > 72


def test_switches_change_no_bit(work, attention):
    wanted = to_bytes(work.run(*attention)["o"])
    for switches in ["--insert-sync-debug", "--no-gm-reuse", "--stitch-max=1", "--no-check --seed=9"]:
        assert to_bytes(work.run(*attention, *switches.split())["o"]) == wanted, switches


def test_an_estimate_gives_the_cycles_of_a_run(work, attention):
    run, estimate = (work.stats(work.binary, "run", *attention, *flags) for flags in ([], ["--estimate"]))
    assert run["cycles"] == estimate["cycles"]


GATED = """kernel gated(x: f16[2900, 1024], w: f16[1024, 2000], bias: f32[2000], out y: f32[2900, 1000]) {
  both = matmul(x, w, f32) + bias
  y[:] = gelu(both[:, :1000]) * tanh(both[:, 1000:])
}
"""


@pytest.mark.parametrize("device", ["sim", pytest.param("vendor-emu", marks=needs_pto_isa)])
def test_both_halves_of_a_gated_layer_run_in_strips(work, device):
    (work.folder / "gated.pto").write_text(GATED)
    stats = work.stats(work.binary, "run", "gated.pto", "--random-inputs", f"--device={device}", *VERIFY)
    assert stats["waves"] == 1
    assert stats["tasks"] == 72
