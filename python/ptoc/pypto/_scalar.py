"""Run-time scalars. Each has the expression that the user wrote, and a normal form to reason with."""

import math
import numbers
import operator
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from ptoc.pypto import _kinds
from ptoc.pypto._current import active_trace, refuse
from ptoc.pypto._ir import Operand, Role, Value, expression
from ptoc.pypto._polynomial import Atom, Bounds, Polynomial

UNBOUNDED: Bounds = (-math.inf, math.inf)
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def _binary(symbol: str, reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: "SymbolicScalar", other: Any) -> Any:
        if not isinstance(other, SymbolicScalar | numbers.Real):
            return NotImplemented
        return combine(symbol, other, self) if reflected else combine(symbol, self, other)

    return method


class SymbolicScalar:
    """A run-time integer; or a float, which only a branch or arithmetic with a float can make."""

    node: Operand
    form: Polynomial
    is_float = False
    # For the index of a loop: whether this is its first trip, and its last.
    trip_tests: "tuple[SymbolicScalar, SymbolicScalar] | None" = None
    # For a minimum: what it is the least of.
    least_of: "tuple[SymbolicScalar, ...]" = ()

    def __init__(self, value: Any = 0, number: int | None = None) -> None:
        value = value if number is None else number
        if isinstance(value, SymbolicScalar):
            vars(self).update(vars(value))
        elif isinstance(value, str):  # A named size, for an annotation.
            self.node = Value("", [], role=Role.PARAMETER, names={None: value})
            self.form = Polynomial.of(Atom(value))
        elif isinstance(value, numbers.Integral):
            self.node, self.form = int(value), Polynomial.of(int(value))
        elif isinstance(value, numbers.Real):
            self.node, self.form, self.is_float = float(value), Polynomial.of(Atom(float(value))), True
        else:
            raise refuse(_kinds.INVALID_TYPE, f"expected an integer, but got {type(value).__name__}")

    __add__, __radd__ = _binary("+"), _binary("+", True)
    __sub__, __rsub__ = _binary("-"), _binary("-", True)
    __mul__, __rmul__ = _binary("*"), _binary("*", True)
    __truediv__, __rtruediv__ = _binary("/"), _binary("/", True)
    __floordiv__, __rfloordiv__ = _binary("//"), _binary("//", True)
    __mod__, __rmod__ = _binary("%"), _binary("%", True)
    __and__, __rand__ = _binary("&"), _binary("&", True)
    __or__, __ror__ = _binary("|"), _binary("|", True)
    __lt__, __le__, __gt__, __ge__ = _binary("<"), _binary("<="), _binary(">"), _binary(">=")
    __eq__, __ne__ = _binary("=="), _binary("!=")

    def __hash__(self) -> int:
        return hash(self.form)

    def __neg__(self) -> "SymbolicScalar":
        # In .pto an index that starts with a minus sign counts from the end.
        return combine("-", 0, self)

    def __pos__(self) -> "SymbolicScalar":
        return self

    def __invert__(self) -> "SymbolicScalar":
        return combine("==", self, 0)

    def __abs__(self) -> "SymbolicScalar":
        return self.max(-self)

    def __bool__(self) -> bool:
        if self.is_concrete():
            return bool(self.concrete())
        return active_trace().decide(self)

    def __index__(self) -> int:
        return self.concrete()

    def __repr__(self) -> str:
        return str(self.concrete()) if self.is_concrete() else f"<{self.node.name or 'run-time scalar'}>"

    def is_concrete(self) -> bool:
        return self.form.constant is not None

    is_immediate = is_concrete

    def is_symbol(self) -> bool:
        return isinstance(self.node, Value) and self.node.role is not Role.FORMULA

    def is_expression(self) -> bool:
        return not self.is_concrete() and not self.is_symbol()

    def concrete(self) -> int:
        if (constant := self.form.constant) is None:
            raise refuse(
                _kinds.NOT_CONSTANT,
                "Python needs this number now, but it is known only when the kernel runs",
            )
        return constant

    def simplify(self) -> "SymbolicScalar":
        return self

    def as_variable(self) -> "SymbolicScalar":
        return self

    @staticmethod
    def tenary(cond: "Size", true_val: "Size", false_val: "Size") -> "SymbolicScalar":
        if SymbolicScalar(cond).is_concrete():
            return SymbolicScalar(true_val if cond else false_val)
        return opaque("where", cond, true_val, false_val)

    def min(self, other: "Size") -> "SymbolicScalar":
        other = SymbolicScalar(other)
        kept: list[SymbolicScalar] = []
        for each in (*(self.least_of or [self]), *(other.least_of or [other])):
            if not any(at_most(earlier, each) for earlier in kept):
                kept = [*(earlier for earlier in kept if not at_most(each, earlier)), each]
        key = frozenset(each.form for each in kept)
        for whole in (self, other):
            if key == {each.form for each in whole.least_of or [whole]}:
                return whole
        low, high = map(min, zip(*(each.form.bounds for each in kept), strict=True))
        result = _derived("min", [self, other], ("min", key), (low, high))
        result.least_of = tuple(kept)
        return result

    def max(self, other: "Size") -> "SymbolicScalar":
        other = SymbolicScalar(other)
        if at_most(other, self) or at_most(self, other):
            return self if at_most(other, self) else other
        low, high = map(max, zip(self.form.bounds, other.form.bounds, strict=True))
        return _derived("max", [self, other], ("max", frozenset({self.form, other.form})), (low, high))


Size = int | SymbolicScalar


def scalar_of(node: Value, form: Polynomial) -> SymbolicScalar:
    if form.constant is not None:
        return SymbolicScalar(form.constant)
    scalar = SymbolicScalar()
    scalar.node, scalar.form = node, form
    return scalar


def unknown(node: Value, bounds: Bounds = UNBOUNDED) -> SymbolicScalar:
    return scalar_of(node, Polynomial.of(Atom(node, bounds)))


def index_within(node: Value, first: Size, last: Size) -> SymbolicScalar:
    low, high = SymbolicScalar(first).form, SymbolicScalar(last).form
    return scalar_of(node, Polynomial.of(Atom(node, (low.bounds[0], high.bounds[1]), (low, high))))


def _formula(operation: str, operands: list[SymbolicScalar], form: Polynomial) -> SymbolicScalar:
    node = expression(operation, *(each.node for each in operands))
    node.role = Role.FORMULA
    result = scalar_of(node, form)
    result.is_float = operation not in _COMPARISONS and any(each.is_float for each in operands)
    return result


def _derived(operation: str, operands: list[SymbolicScalar], key: Hashable, bounds: Bounds) -> SymbolicScalar:
    if bounds[0] == bounds[1] and not any(each.is_float for each in operands):
        return SymbolicScalar(int(bounds[0]))
    return _formula(operation, operands, Polynomial.of(Atom(key, bounds)))


def opaque(operation: str, *operands: Any, bounds: Bounds = UNBOUNDED) -> SymbolicScalar:
    scalars = [SymbolicScalar(each) for each in operands]
    return _derived(operation, scalars, (operation, *(each.form for each in scalars)), bounds)


def combine(symbol: str, left: Any, right: Any) -> SymbolicScalar:
    a, b = SymbolicScalar(left), SymbolicScalar(right)
    if symbol in _COMPARISONS:
        low, high = (a.form - b.form).bounds
        outcomes = {_COMPARISONS[symbol](difference, 0) for difference in (low, high, min(max(0, low), high))}
        return opaque(symbol, a, b, bounds=(min(outcomes), max(outcomes)))
    if a.is_float or b.is_float:
        return opaque(symbol, a, b)
    if symbol in ("/", "//", "%"):
        return _divide(a, b, remainder=symbol == "%")
    if symbol in "&|":
        if a.is_concrete() and b.is_concrete():
            return SymbolicScalar(int(a) & int(b) if symbol == "&" else int(a) | int(b))
        return opaque(symbol, a, b)
    form = a.form + b.form if symbol == "+" else a.form - b.form if symbol == "-" else a.form * b.form
    if symbol == "*" and form in (a.form, b.form):
        return a if form == a.form else b
    if a.is_concrete() and int(a) < 0:  # See __neg__.
        return _formula(symbol, [b, a], form) if symbol != "-" else combine("-", -b, -int(a))
    return _formula(symbol, [a, b], form)


def _divide(a: SymbolicScalar, b: SymbolicScalar, remainder: bool) -> SymbolicScalar:
    divisor = b.form.constant
    if divisor == 0:
        raise ZeroDivisionError("integer division or modulo by zero")
    if divisor and a.is_concrete():
        return SymbolicScalar(int(a) % divisor if remainder else int(a) // divisor)
    if (quotient := a.form.exact_quotient(b.form)) is not None:
        return SymbolicScalar(0) if remainder else a if divisor == 1 else _formula("//", [a, b], quotient)
    if not divisor or divisor < 0:
        is_natural = a.form.bounds[0] >= 0 and b.form.bounds[0] >= 0
        bounds = (0, a.form.bounds[1]) if is_natural else UNBOUNDED
        return opaque("%" if remainder else "//", a, b, bounds=bounds)
    if remainder:
        return opaque("%", a, b, bounds=(0, divisor - math.gcd(divisor, a.form.common_factor)))
    low, high = (end if math.isinf(end) else end // divisor for end in a.form.bounds)
    return opaque("//", a, b, bounds=(low, high))


def size_of(number: Any) -> Size:
    """An int if it is known now."""
    scalar = SymbolicScalar(number)
    if scalar.is_float:
        raise refuse(_kinds.INVALID_TYPE, "expected an integer, but got a float")
    return int(scalar) if scalar.is_concrete() else scalar


def sizes_of(numbers: Iterable[Any]) -> list[Size]:
    return [size_of(each) for each in numbers]


def same(a: Size, b: Size) -> bool:
    """Whether they are sure to be equal."""
    return SymbolicScalar(a).form == SymbolicScalar(b).form


def all_same(a: list[Size], b: list[Size]) -> bool:
    return len(a) == len(b) and all(map(same, a, b))


def at_most(a: Size, b: Size) -> bool:
    """Whether `a` is sure not to exceed `b`."""
    a, b = SymbolicScalar(a), SymbolicScalar(b)
    return any((each.form - b.form).is_never_positive() for each in (a, *a.least_of))


def least(first: Size, *others: Size) -> Size:
    result = SymbolicScalar(first)
    for other in others:
        result = result.min(other)
    return size_of(result)


def product(sizes: Iterable[Size]) -> Size:
    return size_of(math.prod(sizes))


def minimum(a: Size, b: Size) -> SymbolicScalar:
    return SymbolicScalar(a).min(b)


def maximum(a: Size, b: Size) -> SymbolicScalar:
    return SymbolicScalar(a).max(b)


def ceildiv(a: Size, b: Size) -> Any:
    return (a + b - 1) // b
