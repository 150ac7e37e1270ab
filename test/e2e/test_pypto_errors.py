"""What is wrong with a PyPTO kernel is reported at its Python line."""

import re
import types

import numpy as np
import pytest

import ptoc
import ptoc.pypto as pypto
from pypto_fixtures import defined, fresh_session, numbers  # noqa: F401

HEAD = "@pypto.jit\ndef run(x: pypto.Tensor([pypto.DYNAMIC, 4]), y: pypto.Tensor([6, 4], pypto.DT_FP32)):\n"
LOOP = "for i in pypto.loop(x.shape[0]):\n    "

# Each body, with `#!` on the line to blame, and what its error says.
WRONG = [
    ("y = x * 2.0 #!", r"F21020 .*Write `y\[:\] = "),
    ("t = pypto.tensor([6, 4], pypto.DT_FP32)\ny[:] = t + 1.0 #!", "F74008 "),
    ("t = pypto.tensor([6, 4], pypto.DT_FP32)\ny[:] = t #!", "F74008 "),
    ("w = y[0:2]\nw[:] = x[0:2] #!", "FC9003 .*never reaches"),
    ("w = pypto.view(y, [2, 4], [0, 0])\npypto.assemble(x[0:2], [0, 0], w) #!", "FC9003 .*never reaches"),
    ("a = x + 1.0\ny[:] = a + pypto.cast(x, pypto.DT_FP16) #!", "F21003 "),
    ("y[:] = x[0:6] + x[0:6, 0:3] #!", "F21004 "),
    ("y[:] = pypto.view(x, [6], [0, 0]) #!", "F21004 .*rank 2"),
    ("y[:] = pypto.sum(x, 2) #!", "F21004 .*no axis"),
    (LOOP + "y[i:i + 1] = x[i + 1:i + 2] #!", r"FC9001 .*i = 5"),
    ("assert x.shape[0] > 9, 'too few rows' #!\ny[:] = x", "too few rows"),
    (LOOP + "y[i:i + 1] = x[0:1] * [1.0, 2.0][i] #!", "F21005 "),
    (LOOP + "if i == 2: #!\n        break\n    y[:] = x", "`break`"),
    ("while x.shape[0] > 2: #!\n    y[:] = x", "`while`"),
    (
        "gain = 1.0\nfor i in pypto.loop(x.shape[0]): #!\n    gain = gain * 0.5\ny[:] = x * gain",
        "F21006 .*'gain'",
    ),
    (
        "rows = []\nfor i in pypto.loop(6):\n    rows.append(x[i:i + 1])\ny[:] = pypto.concat(rows, 0) #!",
        "F21006 .*'rows'",
    ),
    ("t = x[0:1]\nfor i in pypto.loop(6): #!\n    t = pypto.concat([t, t], 0)\ny[:] = t", "F21006 .*'t'"),
    ("t = x[0:1]\nif x.shape[0] > 2:\n    t = x[0:2]\ny[:] = t #!", "F21006 .*branch at line 4"),
    ("d = {0: []}\n" + LOOP + "d[0].append(x[i:i + 1])\ny[:] = pypto.concat(d[0], 0) #!", "F21006 .*length"),
    (
        "for k, i in enumerate(pypto.loop(6)): #!\n    y[i:i + 1] = x[k:k + 1]",
        "`enumerate` of a run-time loop",
    ),
    ("if x > 0.0: #!\n    y[:] = x", "F21003 .*tensor"),
    ("if pypto.gt(x, 0.0): #!\n    y[:] = x", "F21003 .*tensor"),
    ("y[:] = pypto.sort32(x, 0) #!", "does not support `pypto.sort32`"),
    ("y[:] = pypto.no_such_thing(x) #!", "does not support `pypto.no_such_thing`"),
    ("y[:] = pypto.experimental.no_such_thing(x) #!", "does not support `pypto.experimental.no_such_thing`"),
    ("y[:] = pypto.cast(x, pypto.DT_DOUBLE) #!", "does not support .*DT_DOUBLE"),
]


@pytest.mark.parametrize(("body", "said"), WRONG, ids=range(len(WRONG)))
def test_the_line_is_named(tmp_path, body, said):
    source = HEAD + "".join(f"    {line}\n" for line in body.split("\n"))
    line = source[: source.index("#!")].count("\n") + 1
    with pytest.raises(ptoc.Error, match=said) as raised:
        defined(tmp_path, source)["run"](numbers(6, 4), numbers(6, 4))
    first = raised.value.diagnostics[0]
    assert (first.file, first.line) == (str(tmp_path / "model.py"), line)
    assert source.split("\n")[line - 1].strip() in str(raised.value)


def test_an_error_in_a_helper_names_the_helpers_line(tmp_path):
    source = "def bad(x):\n    return x + pypto.cast(x, pypto.DT_INT32)\n" + HEAD + "    y[:] = bad(x)\n"
    with pytest.raises(ptoc.Error, match=r"(?s)model.py:2: error: F21003.*model.py:5"):
        defined(tmp_path, source)["run"](numbers(6, 4), numbers(6, 4))


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("z = x + 1.0", "F21020 .*'z'"),
        ("y += x", "F21020 .*'y'"),
        ("w = z[0:2]; w[:] = x[0:2]", "FC9003 .*never reaches"),
    ],
)
def test_a_lost_write_beside_a_real_one_is_a_warning(tmp_path, body, said):
    source = HEAD.replace(")):", "), z: pypto.Tensor()):") + f"    y[:] = x\n    {body}\n"
    x, y, z = numbers(6, 4), np.zeros((6, 4), np.float32), np.zeros((6, 4), np.float32)
    with pytest.warns(ptoc.CompileWarning, match=said) as caught:
        defined(tmp_path, source)["run"](x, y, z)
    assert caught[0].lineno == 4
    assert (y == x).all()
    assert not z.any()


@pytest.mark.parametrize(
    ("x", "y", "said"),
    [
        (numbers(6, 5), numbers(6, 4), r"'x' is \[6, 5\]"),
        (numbers(6, 4), numbers(24), r"'y' is \[24\]"),
        (numbers(6, 4), numbers(6, 4, dtype=np.int32), "'y' is DT_INT32"),
        (numbers(6, 4, dtype=np.float64), numbers(6, 4), "DT_DOUBLE of 'x'"),
        ([1.0], numbers(6, 4), "'x' must be a tensor"),
    ],
)
def test_arguments_are_checked_at_the_call(tmp_path, x, y, said):
    with pytest.raises(pypto.error.FeError, match=f"{re.escape(__file__)}:.*{said}"):
        defined(tmp_path, HEAD + "    y[:] = x\n")["run"](x, y)


@pytest.mark.parametrize("update", ["state.n += 1", "state.n = state.n + 1", "global n; n += 1"])
def test_a_count_that_a_helper_keeps_is_not_lost_in_silence(tmp_path, update):
    body = f"    state = State(n=0)\n    {LOOP}    count(state)\n    y[:] = x\n"
    source = f"def count(state):\n    {update}\n{HEAD}{body}"
    run = defined(tmp_path, source, n=0, State=types.SimpleNamespace)["run"]
    with pytest.warns(ptoc.CompileWarning, match="F21006 .*changes only once") as caught:
        run(numbers(6, 4), numbers(6, 4))
    assert caught[0].lineno == 2


def test_an_older_function_that_writes_nothing_fails_only_when_it_is_run():
    x = pypto.from_torch(numbers(4))
    with pypto.function("main", x):
        assert pypto.unsqueeze(x, 0).shape == [1, 4]
    with pytest.raises(ptoc.Error, match="F21020"):
        pypto.runtime._device_run_once_data_from_host(x)


def test_an_operation_outside_a_kernel():
    with pytest.raises(ptoc.Error, match=r"only inside a `pypto\.jit` kernel"):
        pypto.zeros(4)


def test_a_failed_trace_leaves_the_next_unharmed(tmp_path):
    run = defined(tmp_path, HEAD.replace(")):", "), n):") + "    y[:] = x * (1 / n)\n")["run"]
    x, y = numbers(6, 4), numbers(6, 4)
    with pytest.raises(ZeroDivisionError):
        run(x, y, 0)
    run(x, y, 2)
    assert (y == x / 2).all()
