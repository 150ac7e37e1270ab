"""Programs for the tests of the dump, the drawings and the page."""

import os

from harness import ROOT

SOFTMAX = ROOT / "examples/softmax.pto"
PAGED_ATTENTION = ROOT / "examples/paged_attention.pto"
MATMUL = ROOT / "bench/programs/gemm.pto"
MIXED = [ROOT / "bench/programs/flash_attention.pto", "-D", "DT=f16", "-D", "BLOCK=128"]

# The two kernels share a block, and `softmax` is a helper of the prelude.
TWO_KERNELS = """\
def twice(x) {
  return x + x
}
kernel first(x: f32[64, 64], out y: f32[64, 64]) {
  y[:] = softmax(twice(x), -1)
}
kernel second(a: f32[64, 64], out b: f32[64, 64]) {
  b[:] = softmax(twice(a), 1)
}
"""

# Five products in a row: the third and fourth can take the GM of the first and second.
CHAIN = """\
kernel chain(x: f32[T, 64], w: f32[64, 64], out y: f32[T, 64]) {
  y[:] = matmul(matmul(matmul(matmul(matmul(x, w, f32), w, f32), w, f32), w, f32), w, f32)
}
"""

HOSTILE_LABEL = """</script><!-- <img src=x onerror=f()> "q" 'r' \\N\\l\\ &amp; & {{data}} ]]> 注意力"""
HOSTILE_COMMENT = "# </template></script><script>document.title = 1</script> &lt; 行"
HOSTILE_NAME = os.fsdecode(b'<b>&amp;"\\N\xff\x01 \xe6\xb3\xa8.pto')


def write(work, text, name="k.pto"):
    (work.folder / name).write_text(text)
    return name


def write_hostile(work):
    label = HOSTILE_LABEL.replace("\\", "\\\\").replace('"', '\\"')
    return write(
        work,
        f"""{HOSTILE_COMMENT}
kernel k(x: f32[64, 64], out y: f32[64, 64]) {{
  set_semantic_label("{label}")
  y[:] = exp(x)
}}
""",
        HOSTILE_NAME,
    )
