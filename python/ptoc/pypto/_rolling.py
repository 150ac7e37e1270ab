"""Tracing copies a body for each trip or call. This finds copies that differ only in their integers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ptoc.pypto._spelling import STRING, Line

_INTEGER = re.compile(rf"({STRING})|(?<![\w.])(?<!e[-+])(\d+)(?![\w.])")
_HOLE = "\0"

# The integers at one place in each copy.
Column = tuple[int, ...]


@dataclass(frozen=True)
class Pattern:
    """Lines with a hole for each integer."""

    lines: tuple[Line, ...]

    @staticmethod
    def of(lines: Sequence[Line]) -> "tuple[Pattern, tuple[int, ...]]":
        integers = tuple(int(found) for line in lines for _, found in _INTEGER.findall(line.text) if found)
        holed = (
            line._replace(text=_INTEGER.sub(lambda match: match[1] or _HOLE, line.text)) for line in lines
        )
        return Pattern(tuple(holed)), integers

    def filled(self, texts: Sequence[str]) -> list[Line]:
        remaining = iter(texts)

        def fill(hole: re.Match[str]) -> str:
            text, before, after = next(remaining), hole.string[: hole.start()], hole.string[hole.end() :]
            is_product = not re.search("[-+]", text)
            opens = re.search(r"([(\[:=]|[,=] | [-+] )$" if is_product else r"([(\[:=]|[,=] )$", before)
            closes = re.match(r"$|[,:\])]| [-+{]", after)
            return text if " " not in text or (opens and closes) else f"({text})"

        return [line._replace(text=re.sub(_HOLE, fill, line.text)) for line in self.lines]


def linear(column: Column, inputs: Sequence[int], variable: str) -> str | None:
    """The expression in `variable` that gives the column for those inputs, if it is `a * variable + b`."""
    first, second = next(((0, place) for place, each in enumerate(inputs) if each != inputs[0]), (0, 0))
    slope = (column[second] - column[first]) // (inputs[second] - inputs[first] or 1)
    offset = column[0] - slope * inputs[0]
    if any(slope * each + offset != wanted for each, wanted in zip(inputs, column, strict=True)):
        return None
    term = variable if abs(slope) == 1 else f"{variable} * {abs(slope)}"
    if slope <= 0:
        return str(offset) if slope == 0 else f"{offset} - {term}" if offset >= 0 else None
    return f"{term} {'+' if offset > 0 else '-'} {abs(offset)}" if offset else term


def rolled(copies: Sequence[Sequence[Line]], spell: Callable[[Column], str | None]) -> list[Line] | None:
    """One body that stands for all the copies."""
    patterns, rows = zip(*map(Pattern.of, copies), strict=True)
    if len(set(patterns)) != 1:
        return None
    texts = [spell(column) for column in zip(*rows, strict=True)]
    return None if None in texts else patterns[0].filled(texts)
