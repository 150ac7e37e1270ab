"""The results of the collectives, against NumPy."""

import re

import numpy as np
import pytest

from harness import ROOT, TARGETS
from matching import close, difference, same_value
from ranks import environment, on_ranks, outputs_of
from tensors import FLOATS, INTEGERS, to_bytes, typed

COLLECTIVES = ROOT / "test/e2e/programs/ranks/collectives.pto"
PART_ROWS = [5, 0, 2, 6]


def padded(values, shape):
    return np.pad(values, [(0, size - extent) for size, extent in zip(shape, values.shape, strict=True)])


def inputs_for(dtype, count):
    """Sums and products of these floats are exact in f32, so one rounding gives one right answer."""
    random = np.random.default_rng(count)

    def values(*shape):
        if dtype in FLOATS:
            return typed(random.integers(-31, 32, shape) / 8, dtype)
        return typed(random.integers(-(2**63), 2**63 - 1, shape), dtype)

    # From three ranks on, each adds a share of so long a vector, and the last share is short.
    length = 2**20 // 3 // len(to_bytes(values(1))) + 77 if count > 2 else 300
    return [
        {
            "x": values(7, 5),
            "part": values(rows, 3),
            "empty": values(0, 5),
            "long": values(length),
            "even": values(2 * count, 3),
            "counts": typed(random.multinomial(max(rows - 1, 0), np.ones(count) / count), "i32"),
            "root": typed([count - 1], "i64"),
        }
        for rows in PART_ROWS[:count]
    ]


def expected(inputs, rank):
    count = len(inputs)

    def each(name):
        wide = np.float64 if inputs[0][name].dtype in FLOATS else np.int64
        return [tensors[name].values.astype(wide) for tensors in inputs]

    x, parts, counts = np.stack(each("x")), each("part"), each("counts")
    down, across = -(-7 // count), -(-5 // count)
    share = x.sum(0)[rank * down :][:down]
    heads = np.concatenate([part[:4] for part in parts])
    routed = np.concatenate(
        [part[n[:rank].sum() :][: n[rank]] for part, n in zip(parts, counts, strict=True)]
    )
    return {
        "total": x.sum(0),
        "product": x.prod(0),
        "most": x.max(0),
        "least": x.min(0),
        "tail": padded(x.sum(0)[4:], [8, 5]),
        "long_total": sum(each("long")),
        "nothing": np.zeros((0, 5)),
        "rows": padded(share, [down, 5]),
        "columns": padded(x.max(0)[:, rank * across :][:, :across], [7, across]),
        "stacked": padded(np.concatenate(parts), [16, 3]),
        "beside": padded(np.concatenate(parts).T, [3, 16]),
        "windows": padded(heads, [4 * count, 3]),
        "wide": np.concatenate(x, 1),
        "copy": x[-1],
        "dealt": np.concatenate([even[2 * rank :][:2] for even in each("even")]),
        "routed": padded(routed, [16, 3]),
        "received": np.array([n[rank] for n in counts]),
        "extents": np.array([3, len(share), len(heads), len(routed), rank, count]),
    }


def check(outputs, wanted, match, context):
    for rank, (got, want) in enumerate(zip(outputs, wanted, strict=True)):
        problems = {name: difference(got[name], values, match) for name, values in want.items()}
        assert not any(problems.values()), f"rank {rank} of {len(outputs)}, {context}"


@pytest.mark.parametrize("dtype", [*FLOATS, *INTEGERS])
def test_every_collective(work, dtype):
    for target in TARGETS:
        work.ptoc(COLLECTIVES, f"-DDT={dtype}", f"--target={target}", "--verify-each", "-o", target)
    for count in range(1, 5):
        inputs = inputs_for(dtype, count)
        wanted = [expected(inputs, rank) for rank in range(count)]
        # The engine does not know the target, so `mpirun` takes the two in turn.
        for engine, *command in [
            ("--ranks", work.binary, "run", COLLECTIVES, f"-DDT={dtype}", "--reference"),
            *(("--ranks", f"./{target}") for target in TARGETS),
            ("mpirun", f"./{TARGETS[(count + len(dtype)) % 2]}"),
        ]:
            check(outputs_of(work, engine, inputs, *command), wanted, same_value, (engine, command))


@pytest.mark.parametrize("target", TARGETS)
def test_sums_have_the_same_bits_on_every_rank_and_engine(work, target):
    (work.folder / "k.pto").write_text("""
        kernel k(x: f32[N], out long: f32[N], out short: f32[99]) {
          long[:] = all_reduce(x)
          short[:] = all_reduce(x[:99])
        }""")
    work.ptoc("k.pto", f"--target={target}", "-o", "k")
    random = np.random.default_rng(0)
    inputs = [
        {"x": typed(random.normal(size=70_001) * 10.0 ** random.integers(-3, 4, 70_001))} for _ in range(4)
    ]
    runs = [
        *outputs_of(work, "mpirun", inputs, "./k"),
        *outputs_of(work, "--ranks", inputs, "./k", "--seed=5", "--threads=3"),
        *outputs_of(work, "--ranks", inputs, "./k", "--stitch-max=1", "--repeat=2"),
    ]
    assert len({to_bytes(run["long"]) + to_bytes(run["short"]) for run in runs}) == 1
    assert (
        difference(runs[0]["long"], sum(each["x"].values.astype(float) for each in inputs), close()) is None
    )


@pytest.mark.parametrize("target", TARGETS)
def test_a_product_in_pieces(work, target):
    (work.folder / "k.pto").write_text("""
        kernel k(a: f16[T, 16], b: f16[16, 512], out y: f16[T, 512],
                 out z: f32[ceil_div(600, world_size()), 512]) {
          y[:] = all_reduce(a @ b)
          z[:] = reduce_scatter(matmul(fillpad(a[:600]), b, f32), 0)
        }""")
    graph = work.ptoc("k.pto", "--emit=tensor", "-o", "-").stdout
    assert len(re.findall(r"= matmul ", graph)) == 4 + 2
    work.ptoc("k.pto", f"--target={target}", "--verify-each", "-o", "k")
    random = np.random.default_rng(0)
    for rows, count in [(0, 2), (3, 3), (513, 1), (1100, 3)]:
        inputs = [
            {
                "a": typed(random.integers(-3, 4, (rows, 16)), "f16"),
                "b": typed(random.integers(-3, 4, (16, 512)), "f16"),
            }
            for _ in range(count)
        ]
        total = sum(each["a"].values.astype(float) @ each["b"].values for each in inputs)
        wanted = [{"y": total, "z": share} for share in np.split(padded(total[:600], [600, 512]), count)]
        check(outputs_of(work, "--ranks", inputs, "./k"), wanted, same_value, rows)


@pytest.mark.parametrize("target", TARGETS)
def test_in_loops_and_branches_with_buffers_that_change(work, target):
    (work.folder / "k.pto").write_text("""
        kernel k(x: i32[4, 6], flags: i32[4], out y: i32[6], out first: i32[6]) {
          for i in loop(rank(), rank() + 4) {
            before = y
            y[:] = x[i - rank()]
            if all_reduce(flags, "max")[i - rank()] { y[:] = all_reduce(before + y) }
            unused = all_gather(y, 0)
            if rank() == 0 { first[:] = unused[6:12] }
          }
        }""")
    random = np.random.default_rng(0)
    x = random.integers(-99, 99, (3, 4, 6))
    flags = [[1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    inputs = [
        {"x": typed(rows, "i32"), "flags": typed(own, "i32")} for rows, own in zip(x, flags, strict=True)
    ]
    y = 3 * (x[:, 1] + x[:, 2]).sum(0) + x[:, 3].sum(0)
    wanted = [{"y": y, "first": y * (rank == 0)} for rank in range(3)]
    command = work.binary, "run", "k.pto", f"--target={target}", "--verify", "--verify-each"
    check(outputs_of(work, "--ranks", inputs, *command), wanted, same_value, target)


def test_a_mixture_of_experts_with_an_idle_rank(work):
    random = np.random.default_rng(0)
    router, up, down = (random.normal(0, 0.2, shape) for shape in [(64, 6), (6, 64, 96), (6, 96, 64)])
    tokens = [random.normal(size=(rows, 64)) for rows in (9, 0, 30)]
    inputs = [
        {"x": typed(x), "router": typed(router), "up": typed(ups), "down": typed(downs)}
        for x, ups, downs in zip(tokens, np.split(up, 3), np.split(down, 3), strict=True)
    ]

    def mixed(x):
        shares = np.exp(x @ router) / np.exp(x @ router).sum(-1, keepdims=True)
        shares *= shares >= np.sort(shares, -1)[:, -2:-1]
        hidden = x @ up
        return np.einsum("te,eth->th", shares, (hidden / (1 + np.exp(-hidden))) @ down)

    work.ptoc(ROOT / "examples/expert_parallel_moe.pto", "--target=host", "-o", "moe")
    check(outputs_of(work, "mpirun", inputs, "./moe"), [{"y": mixed(x)} for x in tokens], close(), "moe")


@pytest.mark.parametrize("engine", ["--ranks", "mpirun"])
def test_each_rank_prints_under_its_number(work, engine):
    (work.folder / "k.pto").write_text("""
        kernel k(n: int, out y: i32[1]) {
          total = all_reduce(full([1], n, i32))
          if rank() > 0 { print(n, "of", total[0]) }
          y[:] = total
        }""")
    work.ptoc("k.pto", "-o", "k")
    lines = work.call(*on_ranks(engine, 3, "./k", "--arg=n=1{rank}"), env=environment()).stdout.splitlines()
    assert sorted(line for line in lines if line[0] == "[") == ["[rank 1] 11 of 33", "[rank 2] 12 of 33"]
    assert lines.count("Every rank:") == 1
