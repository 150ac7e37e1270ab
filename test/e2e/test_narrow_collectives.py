"""The collectives on the types of eight bits and fewer, against `ml_dtypes` and `en_dtypes`."""

import numpy as np
import pytest

from harness import TARGETS
from narrow import NARROW, NARROW_FLOATS, every_code, numbers
from ranks import outputs_of
from tensors import typed

SOURCE = """
const DT = f8e4m3
kernel k(wide: f32[7, 5], counts: i32[world_size()], out total: f32[7, 5],
         out share: f32[ceil_div(7, world_size()), 5],
         out joined: f32[7, 8], out copy: f32[7, 5], out routed: f32[8, 5]) {
  x = cast(wide, DT)
  total[:] = cast(all_reduce(x), f32)
  share[:] = cast(reduce_scatter(x, 0, "max"), f32)
  assemble(cast(all_gather(x[:, :rank()], 1), f32), [0, 0], joined)
  copy[:] = cast(broadcast(x, world_size() - 1), f32)
  assemble(cast(all_to_all(x, counts=counts)[0], f32), [0, 0], routed)
}
"""


@pytest.mark.parametrize("dtype", NARROW)
def test_every_collective(work, dtype):
    (work.folder / "k.pto").write_text(SOURCE)
    for target in TARGETS:
        work.ptoc("k.pto", f"-DDT={dtype}", f"--target={target}", "--verify-each", "-o", target)
    values = numbers(every_code(dtype))
    # Sums of these are exact in f32.
    values = values[(np.abs(values) >= 1 / 8) & (np.abs(values) <= 16)]
    for count in range(1, 5):
        x = np.random.default_rng(count).choice(values, (count, 7, 5))
        total = x.sum(0) if dtype in NARROW_FLOATS else x.sum(0).astype(np.int8)
        inputs = [{"wide": typed(own), "counts": typed(np.arange(count) % 3, "i32")} for own in x]
        reference = work.binary, "run", "k.pto", f"-DDT={dtype}", "--reference"
        ways = [
            ("--ranks", *reference),
            ("--ranks", f"./{TARGETS[count % 2]}"),
            ("mpirun", f"./{TARGETS[1 - count % 2]}"),
        ]
        for engine, *command in ways:
            for rank, got in enumerate(outputs_of(work, engine, inputs, *command)):
                size, first = -(-7 // count), sum(np.arange(rank) % 3)
                wanted = {
                    "total": numbers(total.astype(NARROW[dtype])),
                    "share": x.max(0)[rank * size :][:size],
                    "joined": np.concatenate([own[:, :peer] for peer, own in enumerate(x)], 1),
                    "copy": x[-1],
                    "routed": x[:, first : first + rank % 3].reshape(-1, 5),
                }
                for name, want in wanted.items():
                    room = np.subtract(got[name].values.shape, want.shape)
                    np.testing.assert_array_equal(
                        got[name].values, np.pad(want, [(0, each) for each in room]), name
                    )
