"""Integer expressions in a normal form, so that `(i + 1) * 64 - i * 64` is known to be 64."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

Bounds = tuple[float, float]


@dataclass(frozen=True)
class Atom:
    """A number that is not taken apart. Atoms with equal keys are equal."""

    key: Hashable
    bounds: Bounds = field(default=(-math.inf, math.inf), compare=False)
    # For the index of a loop: its first value, and one that it never exceeds.
    limits: "tuple[Polynomial, Polynomial] | None" = field(default=None, compare=False)


# Atoms with their powers.
Monomial = frozenset[tuple[Atom, int]]
_ONE: Monomial = frozenset()


def _product(a: Bounds, b: Bounds) -> Bounds:
    corners = [x * y if x and y else 0 for x in a for y in b]
    return min(corners), max(corners)


class Polynomial:
    def __init__(self, terms: Mapping[Monomial, int]) -> None:
        self._terms = {monomial: factor for monomial, factor in terms.items() if factor}
        self._hash = hash(frozenset(self._terms.items()))

    @staticmethod
    def of(number: int | Atom) -> "Polynomial":
        return Polynomial({frozenset({(number, 1)}): 1} if isinstance(number, Atom) else {_ONE: number})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self._terms == other._terms

    def __hash__(self) -> int:
        return self._hash

    def __add__(self, other: "Polynomial") -> "Polynomial":
        terms = Counter(self._terms)
        terms.update(other._terms)
        return Polynomial(terms)

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        terms = Counter(self._terms)
        terms.subtract(other._terms)
        return Polynomial(terms)

    def __mul__(self, other: "Polynomial") -> "Polynomial":
        terms: Counter[Monomial] = Counter()
        for left, a in self._terms.items():
            for right, b in other._terms.items():
                terms[frozenset((Counter(dict(left)) + Counter(dict(right))).items())] += a * b
        return Polynomial(terms)

    @property
    def constant(self) -> int | None:
        return self._terms.get(_ONE, 0) if self._terms.keys() <= {_ONE} else None

    @property
    def bounds(self) -> Bounds:
        low = high = 0.0
        for monomial, factor in self._terms.items():
            term: Bounds = (factor, factor)
            for atom, power in monomial:
                for _ in range(power):
                    term = _product(term, atom.bounds)
            low, high = low + term[0], high + term[1]
        return low, high

    @property
    def common_factor(self) -> int:
        return math.gcd(*self._terms.values())

    def is_never_positive(self) -> bool:
        """It also tries each loop index at the end of its range that is worst."""
        if self.bounds[1] <= 0:
            return True
        for atom in {atom for monomial in self._terms for atom, _ in monomial}:
            if atom.limits and (split := self._linear_in(atom)):
                slope, rest = split
                low, high = slope.bounds
                if (low >= 0 or high <= 0) and (rest + slope * atom.limits[low >= 0]).is_never_positive():
                    return True
        return False

    def _linear_in(self, atom: Atom) -> "tuple[Polynomial, Polynomial] | None":
        """The `a` and `b` of `a * atom + b`."""
        if any(each == atom and power > 1 for monomial in self._terms for each, power in monomial):
            return None
        single = (atom, 1)
        slope = {
            monomial - {single}: factor for monomial, factor in self._terms.items() if single in monomial
        }
        rest = {monomial: factor for monomial, factor in self._terms.items() if single not in monomial}
        return Polynomial(slope), Polynomial(rest)

    def exact_quotient(self, divisor: "Polynomial") -> "Polynomial | None":
        """The quotient by a single term that divides every term."""
        if len(divisor._terms) != 1:
            return None
        [(atoms, by)] = divisor._terms.items()
        powers, terms = Counter(dict(atoms)), {}
        for monomial, factor in self._terms.items():
            if factor % by or not powers <= Counter(dict(monomial)):
                return None
            terms[frozenset((Counter(dict(monomial)) - powers).items())] = factor // by
        return Polynomial(terms)
