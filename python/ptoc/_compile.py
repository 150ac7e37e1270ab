"""Compiling source to a module."""

import contextlib
import hashlib
import os
import warnings
from collections.abc import Iterable, Mapping

from ptoc import _command
from ptoc._cache import Entry
from ptoc._errors import CompileWarning, Error
from ptoc._module import Module, load
from ptoc._toolchain import toolchain_of

StrPath = str | os.PathLike[str]


class _Job:
    def __init__(self, source: StrPath, target: str, options: list[str]) -> None:
        self._target, self._options = target, options
        if isinstance(source, str) and ("{" in source or "\n" in source):
            self._input, self._text = "-", source.encode(errors="surrogateescape")
        else:
            path = os.fspath(source)
            self._input, self._text = "./-" if path == "-" else path, b""

    def run(self, *output: str) -> tuple[bytes, str]:
        words = [*self._options, f"--target={self._target}", *output, "-o", "-", "--", self._input]
        return _command.run(words, self._text)

    def key(self) -> str:
        """The graph from the front end stands for the source: it has seen every include and define."""
        facts = self.run("--emit=tensor", "--passes="), self._target, self._options
        return hashlib.sha256(repr((facts, toolchain_of(self._target, self._options))).encode()).hexdigest()


def _stored(entry: Entry) -> tuple[Module, str] | None:
    with contextlib.suppress(Error):  # A damaged entry is compiled again.
        if found := entry.read():
            return load(found[0]), found[1]
    return None


def _through_cache(job: _Job) -> tuple[Module, str]:
    key = job.key()
    entry = Entry(key)
    if found := _stored(entry):
        return found
    with entry.locked():
        if found := _stored(entry):
            return found
        contents, said = job.run("--emit=module")
        if job.key() == key:  # Otherwise a file was edited meanwhile.
            entry.write(contents, said)
    return load(contents), said


def compile(
    source: StrPath,
    *,
    target: str = "a2a3",
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[StrPath] = (),
    device: str | None = None,
    options: Iterable[str] = (),
    cache: bool = True,
) -> Module:
    """Compiles a file, or text: a `str` that holds a brace or a line break.

    A define is a number, a bool, a list of those, or the text of an expression. `options` are further words
    for the `ptoc` command. Raises `Error`, and warns with `CompileWarning`.
    """
    words = ["-g", *options]
    for name, value in sorted((defines or {}).items()):
        words += ["-D", f"{name}={_expression(value)}"]
    for folder in include_dirs:
        words += ["-I", os.fspath(folder)]
    if device:
        words.append(f"--device={device}")
    job = _Job(source, target, words)
    if cache:
        module, said = _through_cache(job)
    else:
        contents, said = job.run("--emit=module")
        module = load(contents)
    if said:
        warnings.warn(CompileWarning(said), stacklevel=2)
    return module


def _expression(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_expression, value))}]"
    return str(value)
