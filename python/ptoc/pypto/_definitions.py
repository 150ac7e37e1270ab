"""The `def`s of one .pto file. Calls of a helper share one if they differ only in integers."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

from ptoc.pypto._rolling import Column, Pattern, linear
from ptoc.pypto._spelling import Line, identifiers_in


@dataclass(frozen=True)
class Shape:
    """What the calls that share a `def` have in common."""

    name: str
    parameters: tuple[str, ...]
    body: Pattern


# One call: the integers of its body, and the constant sizes of its arguments by their spelling.
Sample = tuple[tuple[int, ...], tuple[tuple[str, int], ...]]
Samples = dict[Shape, dict[Sample, None]]


class Definitions:
    """A call is written before later ones are known, so a file is written again until its samples settle."""

    def __init__(self, expected: Samples, taken: set[str]) -> None:
        self._expected, self._taken = expected, taken
        self.samples: Samples = {}
        self._names: dict[tuple[Line, ...], str] = {}
        self.lines: list[Line] = []

    def call(
        self, name: str, parameters: list[str], sizes: dict[str, int], body: list[Line]
    ) -> tuple[str, list[int]]:
        """Gives the name to call, and the integers to pass after the arguments."""
        pattern, integers = Pattern.of(body)
        shape, sample = Shape(name, tuple(parameters), pattern), (integers, tuple(sizes.items()))
        self.samples.setdefault(shape, {})[sample] = None
        samples = list(self._expected.get(shape, {}) | {sample: None})
        used = {*parameters, *self._taken, *(word for line in body for word in identifiers_in(line.text))}
        spare = (each for number in itertools.count(1) if (each := f"size_{number}") not in used)
        known = _shared_sizes(samples)
        extras: dict[str, Column] = {}
        texts = []
        for column in zip(*(row for row, _ in samples), strict=True):
            options = (linear(column, inputs, each) for each, inputs in {**known, **extras}.items())
            text = str(column[0]) if len(set(column)) == 1 else _best(options, exact=len(samples) < 3)
            if text is None:
                extras[text := next(spare)] = column
            texts.append(text)
        header = Line(0, f"({', '.join([*parameters, *extras])}) {{", body[0].location)
        lines = [line._replace(depth=line.depth + 1) for line in pattern.filled(texts)]
        return self._define(name, header, lines), [
            column[samples.index(sample)] for column in extras.values()
        ]

    def _define(self, name: str, header: Line, body: list[Line]) -> str:
        key = (header._replace(text=name + header.text), *body)
        if key not in self._names:
            numbered = (f"{name}_v{number}" for number in itertools.count(2))
            free = (each for each in numbered if each not in self._taken and each not in self._names.values())
            self._names[key] = name = next(free) if name in self._names.values() else name
            closing = [Line(0, text, header.location) for text in ("}", "")]
            self.lines += [header._replace(text=f"def {name}{header.text}"), *body, *closing]
        return self._names[key]


def _shared_sizes(samples: list[Sample]) -> dict[str, Column]:
    tables = [dict(sizes) for _, sizes in samples]
    return {
        size: tuple(table[size] for table in tables)
        for size in tables[0]
        if all(size in each for each in tables)
    }


def _best(options: Iterable[str | None], exact: bool) -> str | None:
    """A line through two points proves nothing, so with few samples only a multiple will do."""
    found = [each for each in options if each and not (exact and (" + " in each or " - " in each))]
    return min(found, key=lambda text: text.count(" "), default=None)
