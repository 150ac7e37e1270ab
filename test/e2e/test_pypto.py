"""PyPTO's idioms: annotations, loops, branches, moves and views, and the older style."""

import dataclasses
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ptoc.pypto as pypto
from ptoc.pypto import DT_FP32, DT_INT32, DYNAMIC, STATIC, Tensor
from pypto_fixtures import fresh_session, numbers  # noqa: F401

ROWS = Tensor([DYNAMIC, STATIC], DT_FP32)


def launched(kernel, shape, *inputs, dtype=np.float32, **constants):
    """The kernel's last tensor is its output."""
    output = np.zeros(shape, dtype)
    kernel(*inputs, output, **constants)
    return output


@pytest.mark.parametrize("target", ["host", "a2a3", "a5"])
def test_attention_over_ragged_tiles(session, target):
    @pypto.jit
    def attend(q: Tensor(), k: ROWS, v: ROWS, length: Tensor([1], DT_INT32), y: Tensor(), tile=16):
        total, highest, weighted = (pypto.tensor([4, n], DT_FP32) for n in (1, 1, 8))
        for s in pypto.loop(0, length[0], tile, name="keys", idx_name="s"):
            valid = [(length[0] - s).min(tile), 8]
            keys, values = (pypto.view(x, [tile, 8], [s, 0], valid_shape=valid) for x in (k, v))
            scores = pypto.matmul(q, keys, DT_FP32, b_trans=True) * 0.1
            if pypto.cond(pypto.is_loop_begin(s)):
                highest[:] = pypto.amax(scores, -1, True)
                weights = (scores - highest).exp()
                total[:] = weights.sum(-1, True)
                weighted[:] = weights @ values
            else:
                new = pypto.maximum(highest, pypto.amax(scores, -1, True))
                weights, fade = (scores - new).exp(), (highest - new).exp()
                total[:] = total * fade + weights.sum(-1, True)
                weighted[:] = weighted * fade + weights @ values
                highest[:] = new
            if pypto.is_loop_end(s):
                y[:] = weighted / total

    session.target = target
    q, k, v = numbers(4, 8), numbers(50, 8, seed=1), numbers(50, 8, seed=2)
    for length in (1, 16, 37):
        weights = np.exp(q @ k[:length].T * 0.1)
        got = launched(attend, (4, 8), q, k, v, np.int32([length]))
        assert_allclose(got, weights @ v[:length] / weights.sum(-1, keepdims=True), atol=1e-4)


def test_a_kernel_is_traced_once_for_each_set_of_fixed_sizes_and_constants():
    traces = []

    @dataclasses.dataclass
    class Settings:
        gain: float

    @pypto.frontend.jit(runtime_options={"run_mode": pypto.RunMode.NPU})
    def scale(x: Tensor[[DYNAMIC, ...], DT_FP32], y: Tensor([DYNAMIC, ...]), settings):
        traces.append(x.shape[1])
        y[:] = x * settings.gain

    settings = Settings(2.0)
    for rows, columns, settings.gain in [(3, 4, 2.0), (9, 4, 2.0), (3, 5, 2.0), (3, 5, 3.0), (0, 4, 2.0)]:
        x = numbers(rows, columns)
        assert_array_equal(launched(scale, x.shape, x, settings=settings), x * settings.gain)
    assert traces == [4, 5, 5]


def test_a_tensor_can_be_left_out():
    @pypto.jit
    def shift(x: Tensor(), bias: Tensor(), y: Tensor()):
        y[:] = x + (1.0 if bias is None else bias)

    x = numbers(8)
    assert_array_equal(launched(shift, 8, x, None), x + 1)
    assert_array_equal(launched(shift, 8, x, x * 2), x * 3)


@pytest.mark.parametrize("rows", [0, 1, 7, 21])
def test_loop_unroll_covers_each_row_once(rows):
    @pypto.jit
    def mark(x: ROWS, y: ROWS):
        for i, n in pypto.loop_unroll(x.shape[0], unroll_list=[8, 3]):
            y[i : i + n] = y[i : i + n] + x[i : i + n] + float(n)

    x = numbers(rows, 4)
    steps = [8] * (rows // 8 * 8) + [3] * (rows % 8 // 3 * 3) + [1] * (rows % 8 % 3)
    assert_array_equal(launched(mark, x.shape, x), x + np.float32(steps)[:, None])


def test_names_are_carried_through_loops_and_merged_after_branches():
    @pypto.jit
    def run(x: ROWS, flags: Tensor([DYNAMIC], DT_INT32), y: Tensor()):
        a, b, count, state = pypto.zeros(1, 4), pypto.ones(1, 4), 0, {"last": x[0:1]}
        for i in pypto.loop(x.shape[0]):
            if flags[i] > 0 and not pypto.is_loop_begin(i):
                a, b = b, a + x[i : i + 1]
                count += 1
            elif flags[i] < -2:
                continue
            state["last"] = state["last"] + a
        y[:] = pypto.concat([a, b, state["last"], pypto.full([1, 4], count, DT_FP32)], 0)

    x, flags = numbers(12, 4), numbers(12, dtype=np.int32, seed=3)
    a, b, count, last = np.zeros(4), np.ones(4), 0, x[0]
    for i in range(12):
        if flags[i] > 0 and i:
            a, b, count = b, a + x[i], count + 1
        elif flags[i] < -2:
            continue
        last = last + a
    assert_array_equal(launched(run, (4, 4), x, flags), [a, b, last, [count] * 4])


def test_a_symbol_stands_for_the_variable_of_its_name():
    @pypto.jit
    def run(x: Tensor([DYNAMIC], DT_INT32), y: Tensor()):
        count = pypto.SymbolicScalar(0)
        for i in pypto.loop(x.shape[0]):
            count = pypto.SymbolicScalar("count") + pypto.SymbolicScalar.tenary(x[i] > 0, 1, 0)
        y[0] = count

    x = numbers(20, dtype=np.int32)
    assert launched(run, 1, x, dtype=np.int32) == (x > 0).sum()


def test_a_tensor_that_only_the_first_trip_sets():
    @pypto.jit
    def run(x: ROWS, y: ROWS):
        first, earlier, never = (pypto.tensor([1, 4], DT_FP32) for _ in range(3))
        for i in pypto.loop(x.shape[0]):
            row, other = pypto.tensor([1, 4], DT_FP32), never
            if pypto.is_loop_begin(i):
                first = x[0:1] + 1.0
            else:
                row[:], other = earlier, x[i : i + 1]
                y[i : i + 1] = first + row + other
            earlier[:] = x[i : i + 1] * 2.0

    x = numbers(5, 4)
    assert_array_equal(launched(run, x.shape, x)[1:], x[0] + 1 + x[:-1] * 2 + x[1:])


def test_a_value_outlives_its_loop():
    @pypto.jit
    def last_row(x: ROWS, y: Tensor()):
        for i in pypto.loop(x.shape[0]):
            row = x[i : i + 1] * 2.0
        y[:] = row + pypto.full([1, 4], i, DT_FP32)

    x = numbers(5, 4)
    assert_array_equal(launched(last_row, (1, 4), x), x[4:] * 2 + 4)


def test_helpers_are_ordinary_python():
    class Layer:
        def __init__(self, gain):
            self.gain = gain

        def __call__(self, x, *more, **options):
            pieces = [x * self.gain, *more]
            while len(pieces) > 1:
                pieces.append(pieces.pop() + pieces.pop())
            return pieces[0] + options.get("shift", 0.0)

    def signed(x, n):
        if n % 2 == 0:
            return x
        return -x

    @pypto.jit
    def run(x: ROWS, y: ROWS):
        def tile(i):
            return x[i : i + 1]

        for i in range(x.shape[0]):
            y[i : i + 1] = signed(Layer(2.0)(tile(i), tile(max(i - 1, 0)), shift=1.0), i)

    x = numbers(5, 4)
    want = (2 * x + x[[0, 0, 1, 2, 3]] + 1) * np.float32([[1], [-1], [1], [-1], [1]])
    assert_array_equal(launched(run, x.shape, x), want)


def test_a_move_changes_every_name_of_a_tensor_but_no_earlier_result():
    @pypto.jit
    def run(x: Tensor(), y: Tensor()):
        a = x + 1.0
        same, doubled = a, a * 2.0
        a[:] = x * 10.0
        y[:] = same + doubled

    x = numbers(8)
    assert_array_equal(launched(run, 8, x), x * 10 + (x + 1) * 2)


def test_a_store_disregards_where_its_slice_stops():
    @pypto.jit
    def run(x: Tensor(), y: Tensor()):
        y[1:, 2:] = x
        pypto.assemble([(x * 2.0, [3, 0])], y)

    x, want = numbers(2, 2), np.zeros((5, 6))
    want[1:3, 2:4], want[3:, :2] = x, x * 2
    assert_array_equal(launched(run, (5, 6), x), want)


def test_one_cache_as_input_and_output():
    @pypto.jit
    def write(
        new: Tensor(), slots: Tensor(), cache: Tensor([DYNAMIC, 4, 8]), result: Tensor([DYNAMIC, 4, 8])
    ):
        flat = pypto.reshape(cache, [cache.shape[0] * 4, 8], inplace=True)
        result[:] = pypto.scatter_update(flat, -2, slots, new)

    new, slots, cache = numbers(2, 8), np.int64([[9], [2]]), numbers(3, 4, 8, seed=1)
    want = cache.copy()
    want.reshape(12, 8)[[9, 2]] = new
    write(new, slots, cache, cache)
    assert_array_equal(cache, want)


def test_one_tensor_as_two_inputs_leaves_two_parameters(session):
    @pypto.jit
    def add(a: Tensor(), b: Tensor(), y: Tensor()):
        y[:] = a + b * 2.0

    x = numbers(8)
    assert_array_equal(launched(add, 8, x, x), x * 3)
    assert "(a: f32[8], b: f32[8], out y" in (session.emit / "add.pto").read_text()
    add(x, x, x)
    assert_array_equal(x, numbers(8) * 3)


def test_a_paged_gather_reaches_beyond_its_view():
    @pypto.jit
    def run(cache: Tensor(), picks: Tensor(), pages: Tensor(), y: Tensor()):
        window = pypto.view(cache, [2, 8], [0, 0], valid_shape=[2, 4])
        y[:] = pypto.experimental.gather_in_ub(window, picks, pages, 2, -2).reshape([24, 1])

    cache = numbers(6, 4)
    got = launched(run, (24, 1), cache, np.int32([[3, 0, 1]]), np.int32([[2, 1]]))
    assert_array_equal(got.reshape(3, 8)[:, :4], cache[[3, 4, 5]])


def test_a_reshape_packs_the_valid_elements():
    @pypto.jit
    def run(x: Tensor([DYNAMIC, DYNAMIC], DT_FP32), y: Tensor()):
        rows, columns = x.shape
        tile = pypto.view(x, [4, 8], [0, 0], valid_shape=[rows, columns])
        pypto.assemble(pypto.reshape(tile, [32], valid_shape=[rows * columns]), [0], y)

    x = numbers(3, 5)
    assert_array_equal(launched(run, 32, x), [*x.ravel(), *[0] * 17])


def test_a_reshape_unpacks_them_again():
    @pypto.jit
    def run(x: Tensor([DYNAMIC, DYNAMIC], DT_FP32), y: Tensor()):
        rows, columns = x.shape
        flat = pypto.reshape(pypto.view(x, [4, 8], [0, 0]), [32], valid_shape=[rows * columns])
        pypto.assemble(pypto.reshape(flat * 2.0, [4, 8], valid_shape=[rows, columns]), [0, 0], y)

    x = numbers(3, 5)
    assert_array_equal(launched(run, (4, 8), x), np.pad(x * 2, [(0, 1), (0, 3)]))


def test_a_moved_tail_tile_keeps_its_extent():
    @pypto.jit
    def run(x: Tensor([DYNAMIC], DT_FP32), y: Tensor()):
        kept = pypto.tensor([8], DT_FP32)
        for i in pypto.loop(0, x.shape[0], 8):
            kept[:] = x[i : i + 8]
        y[:] = kept.sum(0)

    x = numbers(19) + 5
    assert launched(run, 1, x) == x[16:].sum()


def test_a_branch_chooses_an_extent_too(session):
    @pypto.jit
    def run(x: Tensor([DYNAMIC], DT_FP32), y: Tensor()):
        for i in pypto.loop(3):
            tile = pypto.ones(8) if i == 1 else x[i * 4 % 16 : i * 4 % 16 + 8]
            y[i : i + 1] = (tile + 1.0).sum(0)

    x = numbers(11)
    assert_array_equal(launched(run, 3, x), [x[:8].sum() + 8, 16, x[8:].sum() + 3])
    assert "i64" not in (session.emit / "run.pto").read_text()


def test_a_window_that_overhangs_only_on_some_trips_is_still_clipped():
    @pypto.jit
    def run(x: Tensor([DYNAMIC], DT_FP32), y: Tensor([DYNAMIC], DT_INT32)):
        for i in pypto.loop(x.shape[0]):
            for j in pypto.loop(i + 1):
                inside, overhanging = x[j : j + 1], x[j : j + 2]
                assert inside.valid_shape[0].is_concrete()
                y[i] = overhanging.valid_shape[0]

    assert_array_equal(launched(run, 4, numbers(4), dtype=np.int32), [2, 2, 2, 1])


def test_a_long_range_becomes_a_loop_only_if_its_trips_stand_alone(session):
    @pypto.jit
    def run(x: Tensor(), y: Tensor()):
        total = x[0:1] * 0.0
        for apart in range(8):
            row = x[apart : apart + 1] * 2.0
            y[8 - apart : 9 - apart] = row
        for carried in range(8):
            total = total + x[carried : carried + 1]
        for growing in range(1, 9):
            y[growing : growing + 1] = y[growing : growing + 1] + x[0:growing].sum(0, True)
        y[0:1] = total

    x = numbers(8, 4)
    assert_array_equal(launched(run, (9, 4), x), [x.sum(0), *(x[::-1] * 2 + x.cumsum(0))])
    loops = re.findall(r"for (\w+) in (\w+)", (session.emit / "run.pto").read_text())
    assert loops == [("apart", "loop"), ("carried", "range"), ("growing", "range")]


def test_the_older_style():
    x, y = numbers(10, 4), np.zeros((10, 4), np.float32)
    a, b = pypto.from_torch(x, "x", dynamic_axis=[0]), pypto.from_torch(y, "y", dynamic_axis=[0])
    with pypto.function("main", a, b):
        for i in pypto.loop(0, a.shape[0], 4):
            tile = pypto.view(a, [4, 4], [i, 0])
            if pypto.cond(pypto.is_loop_begin(i)):
                tile[:] = tile + 1.0
            elif pypto.cond(i == 8):
                tile[:] = tile * 3.0
            pypto.assemble(tile, [i, 0], b)
    pypto.runtime._device_run_once_data_from_host(a, b)
    assert_array_equal(y, np.concatenate([x[:4] + 1, x[4:8], x[8:] * 3]))


def test_printing_happens_on_each_trip(capfd):
    @pypto.jit
    def run(x: ROWS, y: ROWS):
        for i in pypto.loop(x.shape[0]):
            pypto.pass_verify_print("row", i, cond=i > 0)
        y[:] = x

    launched(run, (3, 2), numbers(3, 2))
    assert capfd.readouterr().out == "row 1\nrow 2\n"


def test_options_hold_in_their_scope():
    with pypto.options(pass_options={"depth": 2}):
        pypto.set_pass_options(width=3)
        assert pypto.get_pass_options() == {"depth": 2, "width": 3}
    assert pypto.get_pass_options() == {}


def test_the_stitch_limit_reaches_the_launch(session):
    def batches(**options):
        @pypto.jit(runtime_options=options)
        def run(x: ROWS, y: ROWS):
            for i in pypto.loop(1, x.shape[0]):
                y[i : i + 1] = pypto.matmul(y[i - 1 : i], x[0:256], DT_FP32).tanh()

        launched(run, (256, 256), numbers(256, 256))
        return launches[-1].stats.batches

    launches = []
    session.observers.append(launches.append)
    assert batches(stitch_function_max_num=1) > batches()
