"""Compiling source to a module."""

import functools
import hashlib
import os
import warnings
from collections.abc import Iterable, Mapping

from ptoc import _command
from ptoc._cache import Entry
from ptoc._errors import CompileWarning
from ptoc._module import Module, load
from ptoc._toolchain import toolchain_of

StrPath = str | os.PathLike[str]


class _Job:
    def __init__(self, source: StrPath | bytes, target: str, options: list[str], use_cache: bool) -> None:
        self._target, self._options, self._use_cache = target, options, use_cache
        if isinstance(source, str) and ("{" in source or "\n" in source):
            source = source.encode(errors="surrogateescape")
        if isinstance(source, bytes):
            self._input, self._text = "-", source
        else:
            path = os.fspath(source)
            self._input, self._text = "./-" if path == "-" else path, b""

    def _run(self, *output: str) -> tuple[bytes, str]:
        words = [*self._options, f"--target={self._target}", *output, "-o", "-", "--", self._input]
        return _command.run(words, self._text)

    def graph(self) -> tuple[bytes, str]:
        """It stands for the source: the front end has seen every include and define."""
        return self._run("--emit=tensor", "--passes=")

    def module(self, graph: tuple[bytes, str], layout: str) -> tuple[bytes, str]:
        """Its bytes, and the compiler's warnings."""
        output = "--emit=module", f"--layout={layout}"
        if not self._use_cache:
            return self._run(*output)
        facts = graph, self._target, self._options, layout, toolchain_of(self._target, self._options)
        entry = Entry(hashlib.sha256(repr(facts).encode()).hexdigest())
        if found := entry.read():
            return found
        with entry.locked():
            if found := entry.read():
                return found
            compiled = self._run(*output)
            if self._text == graph[0] or self.graph() == graph:  # Otherwise a file was edited meanwhile.
                entry.write(*compiled)
        return compiled

    def layout(self, graph: bytes, layout: str) -> bytes:
        """From the graph, as the files may have changed since."""
        after_flag = zip(["", *self._options], self._options, strict=False)
        options = [
            word for before, word in after_flag if before != "-D" and not word.startswith(("-D", "--layout="))
        ]
        contents, said = _Job(graph, self._target, options, self._use_cache).module((graph, ""), layout)
        if "this is in a layout" in said:
            warnings.warn(CompileWarning(said), stacklevel=2)
        return contents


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
    job = _Job(source, target, words, cache)
    graph = job.graph()
    contents, said = job.module(graph, "dense")
    module = load(contents)
    module._loaded.compile_layout = functools.partial(job.layout, graph[0])
    if said:
        warnings.warn(CompileWarning(said), stacklevel=2)
    return module


def _expression(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_expression, value))}]"
    return str(value)
