"""Errors and warnings, and the places that they point at."""

import re
from dataclasses import dataclass, replace

_PLACE = r"(?:(?P<file>.+?)(?::(?P<line>\d+)(?::(?P<column>\d+))?)?: )??"
_HEADING = re.compile(_PLACE + r"(?P<kind>error|warning): (?P<code>F\w{5}) (?P<name>\w+): (?P<message>.*)")
_NOTE = re.compile(_PLACE + r"(?P<kind>note|fix): (?P<message>.*)")
_CARET = re.compile(r"[ \t]*\^")


@dataclass(frozen=True)
class Note:
    """Without a place, `file` is empty and `line` and `column` are 0."""

    file: str
    line: int
    column: int
    message: str


@dataclass(frozen=True)
class Diagnostic:
    """One error or warning. Without a place, `file` is empty and `line` and `column` are 0."""

    code: str
    name: str
    file: str
    line: int
    column: int
    message: str
    is_warning: bool = False
    notes: tuple[Note, ...] = ()
    fix: str = ""


def _place(match: re.Match[str]) -> tuple[str, int, int]:
    return match["file"] or "", int(match["line"] or 0), int(match["column"] or 0)


def diagnostics_in(text: str) -> tuple[Diagnostic, ...]:
    """Reads what the compiler or the runtime printed."""
    found: list[Diagnostic] = []
    lines = text.split("\n")
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if _CARET.fullmatch(following):  # Quoted source, which may look like anything.
            continue
        if match := _HEADING.fullmatch(line):
            is_warning = match["kind"] == "warning"
            found.append(
                Diagnostic(match["code"], match["name"], *_place(match), match["message"], is_warning)
            )
        elif found and (match := _NOTE.fullmatch(line)):
            if match["kind"] == "fix":
                found[-1] = replace(found[-1], fix=match["message"])
            else:
                found[-1] = replace(
                    found[-1], notes=(*found[-1].notes, Note(*_place(match), match["message"]))
                )
    return tuple(found)


class Error(Exception):
    """A failure to compile, load or launch. `code` and `name` are stable, such as F70002 and BAD_ARGUMENT."""

    def __init__(self, code: str, name: str, message: str) -> None:
        super().__init__(code, name, message)
        self.code, self.name, self.message = code, name, message

    def __str__(self) -> str:
        return self.message

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """Each error and warning of the message, in order."""
        return diagnostics_in(self.message)


class CompileWarning(UserWarning):
    """What the compiler said about a program that it accepted."""

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return diagnostics_in(str(self))


def error_of(code: str, name: str, problem: str) -> Error:
    """The runtime's own kind of error, for what it cannot be asked about."""
    return Error(code, name, f"error: {code} {name}: {problem}")


def bad_argument(problem: str) -> Error:
    return error_of("F70002", "BAD_ARGUMENT", problem)
