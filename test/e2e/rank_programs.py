"""What each rank of test_communicators.py runs: `rank_programs.py NAME FOLDER`."""

import ctypes
import itertools
import os
import sys
from pathlib import Path

import numpy as np
import pytest

import ptoc
from stand_in import Application

SOURCE = """kernel k(x: f32[N], picks: i32[2], out total: f32[N], out all: f32[2 * world_size()]) {
  all[:] = all_gather(index_select(x, 0, picks), 0)
  total[:] = all_reduce(x)
}
kernel rows(x: f32[T, 4], out y: f32[T * world_size(), 4]) { y[:] = all_gather(x, 0) }
kernel shows(x: i32[1], out y: i32[1]) {
  print(all_reduce(x)[0])
  y[:] = broadcast(x, 1)
}
"""
# Long enough for each of three ranks to add a share.
LENGTH = 100_000
PICKS = np.array([5, 0], np.int32)


def input_of(rank, length=LENGTH):
    return np.arange(length, dtype=np.float32) % 97 + rank


def check_results(total, gathered, count):
    np.testing.assert_array_equal(total, sum(input_of(rank) for rank in range(count)))
    np.testing.assert_array_equal(gathered, np.concatenate([input_of(rank)[PICKS] for rank in range(count)]))


def exercise(ranks, folder):
    """An error on one rank comes on all, and the next launch works."""
    module = ptoc.load(folder / "k.ptom")
    kernel, x, is_odd = module["k"].on(ranks), input_of(ranks.rank), ranks.rank == 1
    assert kernel.sizes == ("N",)
    assert kernel.shape_of("all", x) == (2 * ranks.world_size,)
    assert kernel.workspace_bytes(x, PICKS) > x.nbytes
    check_results(*kernel.run(x, PICKS), ranks.world_size)
    with pytest.raises(ptoc.Error, match=r"k.pto:2:\d+: error: FC9001 .*on rank 1: "):
        kernel.run(x, PICKS - is_odd)
    with pytest.raises(
        ptoc.Error, match=r"k.pto:3:\d+: error: F70020 .*rank 1 came to all_reduce of f32\[9\]"
    ):
        kernel.run(x[:9] if is_odd else x, PICKS)
    with pytest.raises(ptoc.Error, match=r"F70002 .*on rank 1: .*'total'"):
        kernel(x, PICKS, np.empty(LENGTH + is_odd, np.float32), np.empty(2 * ranks.world_size, np.float32))
    check_results(*kernel.bind(x=x).run(PICKS), ranks.world_size)

    wide = np.arange(24, dtype=np.float32).reshape(3, 8)
    own = wide[:, :4] if is_odd else wide[:, :4].copy()  # The ranks then run different layouts.
    np.testing.assert_array_equal(module["rows"].on(ranks).run(own), np.tile(own, (ranks.world_size, 1)))

    lines = []
    shows = module["shows"].on(ranks).with_options(print=lines.append if is_odd else None)
    assert shows.run(np.array([ranks.rank + 1], np.int32)).tolist() == [2]
    assert lines == [f"{sum(range(ranks.world_size + 1))}\n"] * is_odd


def mpi(folder):
    exercise(ptoc.Communicator.mpi(), folder)


def language_model(_folder):
    from decoder import Decoder, Sequence
    from tensor_parallel import shard
    from test_llm import CONFIG, TOLERANCE, random_tensors, reference_logits

    ranks, tensors = ptoc.Communicator.mpi(), random_tensors(CONFIG, "f32")
    part = shard(CONFIG, {name: each.values for name, each in tensors.items()}, ranks.rank, ranks.world_size)
    decoder = Decoder(Path(os.environ["PTOC"]), *part, capacity=64, page=16, threads=1, ranks=ranks)
    prompt = [5, 9, 140, 0, 77]
    text = prompt + list(itertools.islice(decoder.greedy(prompt), 16))
    logits = reference_logits(CONFIG, tensors, text)
    assert text[len(prompt) :] == logits.argmax(-1)[len(prompt) - 1 : -1].tolist()
    np.testing.assert_allclose(decoder.prefill(Sequence(), text), logits[-1], rtol=0, atol=TOLERANCE)


def join_torch(folder, **options):
    import torch.distributed

    rank = int(os.environ["RANK"])
    torch.distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=3)
    return ptoc.Communicator.torch(**options)


def torch_groups(folder):
    import torch.distributed

    ranks = join_torch(folder)
    exercise(ranks, folder)
    pair = torch.distributed.new_group([0, 2])
    if ranks.rank != 1:
        exercise(ptoc.Communicator.torch(pair), folder)
    torch.distributed.barrier()
    if ranks.rank == 1:
        os._exit(0)
    kernel = ptoc.load(folder / "k.ptom")["k"].on(ranks)
    with pytest.raises(
        ptoc.Error, match=rf"k.pto:2:\d+: error: F70021 .*rank {ranks.rank} lost rank \d at all_gather"
    ):
        kernel.run(input_of(0), PICKS)
    with pytest.raises(ptoc.Error, match="cannot be used any more"):
        kernel.run(input_of(0), PICKS)


def npu(folder):
    """On streams, with HCCL in each of its ways and without it."""
    first = ptoc.Communicator.mpi()
    rank, count = first.rank, first.world_size
    (folder / str(rank)).mkdir()
    app = Application(folder / str(rank), Path(os.environ["ASCEND_HOME_PATH"]), pytest.MonkeyPatch())
    app.use(rank + 2)
    module, stream = app.compile(SOURCE), app.stream()
    x, picks = app.tensor(input_of(rank)), app.tensor(PICKS)

    def launch(ranks, picks=picks):
        total, gathered = (
            app.tensor(np.zeros(LENGTH, np.float32)),
            app.tensor(np.zeros(2 * count, np.float32)),
        )
        app.calls()
        module["k"].on(ranks).with_options(stream=stream)(x, picks, total, gathered)
        calls = app.calls()
        app.synchronise(stream)
        check_results(total.read(), gathered.read(), count)
        return calls

    assert "HcclAlltoAllV" not in launch(first)
    ranks = ptoc.Communicator.mpi()
    ranks.use_hccl()
    calls = launch(ranks)
    assert calls.count("HcclAlltoAllV") == 3
    assert not [call for call in calls if call.startswith("aclrtMemcpy ")]
    with pytest.raises(ptoc.Error, match=r"FC9001 .*on rank 1: "):
        launch(ranks, app.tensor(PICKS - (rank == 1)))
    launch(ranks)
    outputs = app.tensor(input_of(0)), app.tensor(input_of(0, 2 * count))
    with app.capture(stream), pytest.raises(ptoc.Error, match="on every rank: a graph cannot capture"):
        module["k"].on(ranks).with_options(stream=stream)(x, picks, *outputs)

    hccl, own = ctypes.CDLL(os.environ["ASCEND_HOME_PATH"] + "/lib64/libhccl.so"), ctypes.c_void_p()
    root = f"{folder}/links/own".encode().ljust(4107, b"\0") + b"z"
    hccl.HcclCommInitRootInfo(count, root, rank, ctypes.byref(own))
    first.use_hccl(own.value)
    assert launch(first).count("HcclAlltoAllV") == 3


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
