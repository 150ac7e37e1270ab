"""The modelled time of collectives. docs/ranks.md has the figures."""

import pytest

from harness import ROOT

MHZ = 1850


def estimate(work, program, ranks, *options):
    return work.stats(work.binary, "run", program, f"--ranks={ranks}", "--estimate", *options)


@pytest.mark.parametrize(
    ("ranks", "microseconds"),
    [(2, 10 + 4e6 / 19_300), (8, 10 + 4e6 / 19_300), (9, 20 + 4e6 / 19_300), (64, 20 + 56 * 4e6 / 22_600)],
)
def test_links_and_ports(work, ranks, microseconds):
    (work.folder / "k.pto").write_text(
        "kernel k(x: f32[1000000], out y: f32[1000000]) { y[:] = broadcast(x, 0) }"
    )
    stats = estimate(work, "k.pto", ranks)
    assert (stats["exchanges"], stats["link_bytes_sent"]) == (1, 4_000_000 * (ranks - 1))
    assert stats["link_busy"] == pytest.approx(microseconds * MHZ, abs=1)
    assert stats["microseconds"] > microseconds


def test_overlap_hides_a_part_of_the_transfers(work):
    layer = [ROOT / "examples/tensor_parallel_ffn.pto", 2, "-DDT=f16", "--arg=T=4096"]
    both, unsplit, in_order = (
        estimate(work, *layer, *options)
        for options in ([], ["--disable-pass=split-products"], ["--disable-pass=overlap-exchanges"])
    )
    assert both["link_bytes_sent"] == unsplit["link_bytes_sent"] == 4096 * 2048 * 2
    assert both["link_wait_cycles"] < both["link_busy"] < in_order["link_wait_cycles"]
    assert both["cycles"] < min(unsplit["cycles"], in_order["cycles"])


def test_an_estimate_follows_counts_that_travel(work):
    options = [ROOT / "examples/expert_parallel_moe.pto", "--ranks=3", "--random-inputs", "--arg=T=20"]
    report = work.ptoc("run", *options, "--estimate").stdout
    assert "The model of the links is not calibrated." in report
    run, estimated = (work.stats(work.binary, "run", *options, *more) for more in ([], ["--estimate"]))
    assert run["link_bytes_sent"] == estimated["link_bytes_sent"]
    assert run["cycles"] == estimated["cycles"]
