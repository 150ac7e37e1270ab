"""Literals, names and lines of .pto text."""

import re
from typing import NamedTuple

from ptoc.pypto._diagnostics import Location
from ptoc.pypto._enums import DataType

_WIDTH = 110
STRING = r'"(?:[^"\\]|\\.)*"'
_WORDS = (
    "and or not if else for in def return true false none inf nan kernel const include out inout int float"
)
RESERVED = frozenset([*_WORDS.split(), "range", "loop_unroll", *(each.spelling for each in DataType)])


class Line(NamedTuple):
    depth: int
    text: str
    location: Location


def quoted(text: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}
    return '"' + "".join(escapes.get(each) or (each if each.isprintable() else "?") for each in text) + '"'


def literal(value: object) -> str:
    if isinstance(value, str):
        return quoted(value)
    if isinstance(value, DataType):
        return value.spelling
    return f"({1 - 2**63} - 1)" if value == -(2**63) and isinstance(value, int) else repr(value).lower()


def identifier(name: str, fallback: str) -> str:
    cleaned = re.sub(r"^[_\d]+", "", re.sub(r"\W", "", name, flags=re.ASCII))
    return cleaned or fallback


def identifiers_in(text: str) -> set[str]:
    return set(re.findall(r"(?<![\w.])[A-Za-z_]\w*", re.sub(STRING, "", text)))


def _without_zeros(text: str) -> str:
    """`+ 0` is kept until loops are rolled up, as it makes the first trip look like the others."""
    zeros = r" [-+] 0(?=[,:\])]|$| [-+{])|(?:(?<=[(\[:])|(?<=[,=] ))0 \+ "
    text = re.sub(f"({STRING})|{zeros}", lambda match: match[1] or "", text)
    return re.sub(rf"({STRING})|(?<![\w\])])\((\w+)\)", lambda match: match[1] or match[2], text)


def _wrapped(indent: str, text: str) -> list[str]:
    """Breaks a long line after commas, as far out in the brackets as will do."""
    if len(indent + text) <= _WIDTH:
        return [indent + text]
    depth, breaks = 0, []
    for match in re.finditer(rf"{STRING}|[(\[\])]|, ", text):
        depth += (match[0] in "([") - (match[0] in ")]")
        if match[0] == ", " and len(indent) + match.end() <= _WIDTH + 1:
            breaks.append((len(indent) + match.end() > _WIDTH // 2, -depth, match.end()))
    if not breaks:
        return [indent + text]
    return [indent + text[: max(breaks)[2] - 1], text[max(breaks)[2] :]]


def page(lines: list[Line], with_locations: bool) -> str:
    rows: list[str] = []
    last: Location | None = None
    for depth, text, location in lines:
        if with_locations and location != last and text[:1] not in "}":
            rows.append(f"#line {location.line} {quoted(location.file)}")
            last = location
        rest, indent = [_without_zeros(text)], "  " * depth
        while rest:
            first, *rest = _wrapped(indent, rest[0])
            rows.append(first)
            indent = "  " * (depth + 2)
    return "\n".join(rows) + "\n"
