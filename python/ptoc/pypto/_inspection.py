"""PyPTO's debug and verify options, as runs of the `ptoc` command on a kernel's first arguments."""

import shlex
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ptoc
from ptoc import _command
from ptoc._errors import error_of
from ptoc.pypto._arguments import elements_of
from ptoc.pypto._enums import DataType
from ptoc.pypto._session import session

if TYPE_CHECKING:
    from ptoc.pypto._launch import Program

# Where PyPTO leaves such files.
_DEFAULT_FOLDER = Path("output")


def save(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            (whole := Path(folder, path.name)).write_text(text, encoding="utf-8")
            whole.replace(path)
    except OSError as error:
        raise error_of("F00006", "FILE_ACCESS", f"cannot write '{path}': {error.strerror}") from None


def inspect(program: "Program", kernel: ptoc.Kernel, target: str, arrays: Sequence[Any]) -> None:
    debug = program.options["debug"]
    folder = (session().profile or _DEFAULT_FOLDER).absolute() / program.file_name
    if debug.get("compile_debug_mode") or debug.get("dump_pass_graph"):
        _run(program, folder, target, "graph", "-o", str(folder / "graph.html"))
        print(f"ptoc: the graphs of {program.name} are in {folder / 'graph.html'}", file=sys.stderr)
    if session().profile or debug.get("runtime_debug_mode"):
        # Only a2a3 has a cycle model, and it needs no floats.
        timed, estimate = ("host", []) if target == "host" else ("a2a3", ["--estimate"])
        inputs = _inputs(kernel, arrays, folder, with_floats=not estimate)
        reports = ["--profile", f"--trace={folder / 'trace.json'}", f"--stats={folder / 'stats.json'}"]
        stitch = program.options["runtime"].get("stitch_function_max_num")
        limit = [f"--stitch-max={min(stitch, 1024)}"] if stitch else []
        save(
            folder / "profile.txt", _run(program, folder, timed, "run", *estimate, *inputs, *limit, *reports)
        )
        print(f"ptoc: the profile of {program.name} is in {folder / 'profile.txt'}", file=sys.stderr)
    if (verify := program.options["verify"]).get("enable_pass_verify"):
        tolerances = zip(("rtol", "atol"), verify.get("pass_verify_error_tol") or (), strict=False)
        words = [f"--{name}={number}" for name, number in tolerances]
        with tempfile.TemporaryDirectory() as scratch:
            inputs = _inputs(kernel, arrays, Path(scratch), with_floats=True)
            _run(program, Path(scratch), target, "run", "--verify=passes", *inputs, *words)
        print(f"ptoc: every pass keeps the results of {program.name}", file=sys.stderr)


def _run(program: "Program", folder: Path, target: str, command: str, *options: str) -> str:
    """Gives the command and what it printed."""
    save(source := folder / "kernel.pto", program.located_text)
    words = [command, str(source), f"--target={target}", *options]
    printed, said = _command.run(words)
    return f"$ {shlex.join(['ptoc', *words])}\n{printed.decode(errors='replace')}{said}"


def _inputs(kernel: ptoc.Kernel, arrays: Sequence[Any], folder: Path, with_floats: bool) -> list[str]:
    """Saves the arguments, and gives the launch options that name them."""
    import numpy as np

    saved: dict[str, Any] = {}
    sizes: dict[str, int] = {}
    for parameter, array in zip(kernel.parameters, arrays, strict=True):
        shape = elements_of(array, next(each for each in DataType if each.spelling == parameter.dtype))
        sizes |= {
            name: size for name, size in zip(parameter.shape, shape, strict=True) if name in kernel.sizes
        }
        if parameter.kind != "out" and (with_floats or parameter.dtype not in ("f32", "f16", "bf16")):
            if hasattr(array, "cpu"):
                array = (array.float() if parameter.dtype == "bf16" else array).cpu().numpy()
            saved[parameter.name] = array
    words = [f"--arg={name}={size}" for name, size in sizes.items()]
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in saved.items():
        np.save(folder / f"{name}.npy", array)
        words.append(f"--in={name}={folder / name}.npy")
    return words
