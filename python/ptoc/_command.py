"""Runs the `ptoc` command that lies in this package."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ptoc._errors import Error, bad_argument, diagnostics_in, error_of

COMMAND = Path(__file__).with_name("bin") / "ptoc"


def _tool_failed(problem: str) -> Error:
    return error_of("F60001", "TOOL_FAILED", problem)


def require_command() -> Path:
    if not COMMAND.exists():
        raise _tool_failed(f"this package was built without the compiler: there is no {COMMAND}")
    return COMMAND


def run(words: Sequence[str], text: bytes = b"") -> tuple[bytes, str]:
    """Gives `text` to the command. Returns its output and its warnings, or raises its errors."""
    if any(b"\0" in os.fsencode(word) for word in words):
        raise bad_argument("a path, a define or an option holds a NUL")
    try:
        ended = subprocess.run([require_command(), *words], input=text, capture_output=True, check=False)
    except OSError as reason:
        raise _tool_failed(f"cannot run {COMMAND}: {reason}") from None
    said = ended.stderr.decode(errors="backslashreplace").rstrip("\n")
    if ended.returncode == 0:
        return ended.stdout, said
    for diagnostic in diagnostics_in(said):
        if not diagnostic.is_warning:
            raise Error(diagnostic.code, diagnostic.name, said)
    raise _tool_failed(f"{COMMAND} ended with the status {ended.returncode}\n{said}".rstrip())
