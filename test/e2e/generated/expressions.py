"""Random expressions of a wanted shape and element type."""

from dataclasses import replace

from generated.scope import UNSIGNED
from generated.tree import Expr, listed
from tensors import FLOATS

LARGEST = 127  # Products of two such numbers fit every float type, and long sums of those are exact.
WRAPPED = 32
PRELUDE = f"""def wrap(x) {{ return x - floor(x / {WRAPPED}) * {WRAPPED} }}
def wrap_bits(x) {{ return x & {WRAPPED - 1} }}
"""


def derived(text, *children, **changes):
    """An expression like its last child."""
    whole = all(child.whole for child in children)
    return replace(children[-1], **({"text": text, "children": children, "whole": whole} | changes))


def wrapped(x, largest=LARGEST):
    if x.bound <= largest or x.dtype == "bool":
        return x
    return derived("wrap({})" if x.dtype in FLOATS else "wrap_bits({})", x, bound=WRAPPED)


def cast(x, dtype):
    if x.dtype == dtype:
        return x
    x = wrapped(x)
    return wrapped(derived(f"cast({{}}, {dtype})", x, dtype=dtype, bound=UNSIGNED.get(dtype, x.bound)))


def padded(x):
    return x if x.whole else derived("fillpad({}, 1)", x, whole=True, bound=max(x.bound, 1))


def changed(shape, axis, *sizes):
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


class Expressions:
    def __init__(self, scope):
        self.scope = scope
        self.forms = [self.arithmetic] * 6 + [self.function, self.reduction, self.window, self.product] * 2
        self.forms += [self.selection, self.conversion, self.permutation, self.reshape, self.concat]
        self.forms += [self.ordering, self.indexing, self.normalisation, self.numbering, self.numbering]

    def of(self, shape, dtype, depth):
        if depth <= 0:
            return self.leaf(shape, dtype)
        if dtype == "bool":
            return self.comparison(shape, depth - 1)
        return wrapped(self.scope.pick(self.forms)(shape, dtype, depth - 1) or self.leaf(shape, dtype))

    def axis(self, shape):
        return len(shape) - 1 if self.scope.chance(0.5) else self.scope.random.randrange(len(shape))

    def stretchable(self, shape):
        if self.scope.chance(0.6):
            return shape
        return tuple(1 if self.scope.chance(0.5) else size for size in shape)[
            self.scope.chance(0.2) - len(shape) :
        ]

    def leaf(self, shape, dtype):
        scope = self.scope
        known = scope.values * 2 + scope.buffers
        same = [x for x in known if x.shape == shape]
        alike = [x for x in known if len(x.shape) == len(shape)]
        if same and scope.chance(0.7):
            return cast(scope.pick(same), dtype)
        if alike and scope.chance(0.3):
            return cast(self.view(scope.pick(alike), shape), dtype)
        if dtype != "bool" and scope.chance(0.06):
            return Expr(f"full({listed(shape)}, {scope.scalar()} % 9, {dtype})", shape, dtype, 9)
        if len(shape) == 1 and scope.chance(0.1):
            return cast(Expr(f"arange({shape[0]})", shape, "i32", scope.length(shape[0])), dtype)
        return scope.parameter(shape, dtype)

    def view(self, x, shape):
        scope = self.scope
        valid = [f"{scope.scalar()} - 1" if scope.chance(0.4) else size for size in shape]
        keyword = f", valid_shape={listed(valid)}" if scope.chance(0.25) else ""
        offsets = listed(map(scope.offset, x.shape))
        return derived(f"view({{}}, {listed(shape)}, {offsets}{keyword})", x, shape=shape, whole=False)

    def comparison(self, shape, depth):
        scope = self.scope
        if scope.chance(0.2):
            other = self.of(self.stretchable(shape), "bool", depth)
            return derived(
                f"({{}} {scope.pick('&|^')} logical_not({{}}))", other, self.of(shape, "bool", depth)
            )
        dtype = scope.pick([scope.dtype(), "f32"])
        a, b = self.of(self.stretchable(shape), dtype, depth), self.of(shape, dtype, depth)
        relation = scope.pick(["==", "!=", "<", "<=", ">", ">="][: 2 if dtype == "bool" else 6])
        return derived(f"({{}} {relation} {{}})", a, b, dtype="bool", bound=1)

    def arithmetic(self, shape, dtype, depth):
        scope = self.scope
        b = self.of(shape, dtype, depth)
        a = self.of(self.stretchable(shape), dtype, scope.random.randint(0, depth))
        if scope.chance(0.2):
            a = Expr(scope.pick(["2", "3", f"({scope.scalar()} % 4)"]), (), dtype, 3)
        total = UNSIGNED.get(dtype, a.bound + b.bound)
        choices = [("({} + {})", total), ("({1} - {0})", total), ("({} - {})", total)]
        choices += [
            ("({} * {})", a.bound * b.bound),
            (scope.pick(["maximum", "minimum"]) + "({}, {})", total),
        ]
        text, bound = scope.pick(choices)
        return derived(text, a, b, bound=bound)

    def function(self, shape, dtype, depth):
        x = self.of(shape, dtype, depth)
        choices = ["abs({})", "(-{})", "clip({}, 1, 6)", "({} // 3)", "({} % 5)"]
        if dtype in FLOATS:
            # No whole number takes these near a tie.
            choices += [
                "round(sqrt(abs({})))",
                "round(tanh({}) * 4)",
                "round(exp(minimum({}, 1)))",
                "floor({} / 4)",
            ]
        else:
            choices += ["(~{})", "({} >> 1)", "({} ^ 5)"]
        choices += ["tril({})", "triu({}, diagonal=1)"] * (len(shape) > 1)
        return derived(self.scope.pick(choices), x, bound=UNSIGNED.get(dtype, x.bound + 8))

    def numbering(self, shape, dtype, depth):
        """Positions along an axis, which tie a fused loop to it; often added to a product or a reduction."""
        scope, axis = self.scope, self.scope.random.randrange(len(shape))
        source = scope.pick([self.of, self.product, self.product, self.reduction])(shape, dtype, depth)
        if not source:
            return None
        along = changed((1,) * len(shape), axis, shape[axis])
        places = Expr(
            f"reshape(arange({shape[axis]}), {listed(along)})", along, "i32", scope.length(shape[axis])
        )
        places, x = cast(places, dtype), wrapped(source)
        return derived("({} + {})", places, x, bound=UNSIGNED.get(dtype, places.bound + x.bound))

    def selection(self, shape, dtype, depth):
        condition, a = (
            self.of(self.stretchable(shape), "bool", depth),
            self.of(self.stretchable(shape), dtype, 0),
        )
        b = self.of(shape, dtype, depth)
        return derived("where({}, {}, {})", condition, a, b, bound=max(a.bound, b.bound))

    def conversion(self, shape, dtype, depth):
        return cast(self.of(shape, self.scope.dtype(), depth), dtype)

    def reduced(self, x, axis, keep):
        kind = self.scope.pick(["sum", "sum", "amax", "amin", "argmax", "argmin"])
        call = f"{kind}({{}}, {axis}, keepdim={str(keep).lower()})"
        shape, length = changed(x.shape, axis, *[1] * keep), self.scope.length(x.shape[axis])
        if kind == "sum":
            x = cast(x, "f32") if x.dtype == "f16" and length > 400 else x
            return derived(call, x, shape=shape, bound=max(x.bound * length, UNSIGNED.get(x.dtype, 0)))
        if kind.startswith("arg"):
            return derived(call, x, shape=shape, dtype="i32", bound=length)
        return derived(f"clip({call}, {0 if x.dtype == 'u8' else -99}, 99)", x, shape=shape, bound=99)

    def reduction(self, shape, dtype, depth):
        axis = self.axis((*shape, 1))
        keep = axis < len(shape) and shape[axis] == 1
        source = (*shape[:axis], self.scope.size_beside(shape), *shape[axis + keep :])
        return len(source) < 6 and cast(self.reduced(self.of(source, dtype, depth), axis, keep), dtype)

    def normalisation(self, shape, dtype, depth):
        """A tensor meets its own reduction, as in softmax."""
        x = self.of(shape, dtype, depth)
        total = wrapped(cast(self.reduced(x, self.axis(shape), True), dtype))
        return derived("({1} + {0})", total, x, bound=x.bound + total.bound)

    def window(self, shape, dtype, depth):
        return self.view(self.of(self.scope.shape(len(shape)), dtype, depth), shape)

    def product(self, shape, dtype, depth):
        scope = self.scope
        if len(shape) < 2:
            return None
        *batch, m, n = shape
        k, operands = (
            scope.size_beside((*batch, m), (*batch, n)),
            scope.pick([*FLOATS, "f32", "f16", "i8", "i32"]),
        )
        turned = [scope.chance(0.3) for _ in "ab"]
        a = self.of((*batch, *((k, m) if turned[0] else (m, k))), operands, depth)
        b = self.of(
            (*batch[: len(batch) * scope.chance(0.5)], *((n, k) if turned[1] else (k, n))), operands, depth
        )
        if scope.length(k) > 500:
            a, b = (derived("clip({}, -9, 9)", x, bound=9) for x in (a, b))
        bound = a.bound * b.bound * scope.length(k)
        result = "i32" if operands[0] == "i" else dtype if dtype in FLOATS and bound < 60_000 else "f32"
        flags = ", ".join(
            f"{name}_trans={str(flag).lower()}" for name, flag in zip("ab", turned, strict=True)
        )
        return cast(
            derived(f"matmul({{}}, {{}}, {result}, {flags})", a, b, shape=shape, dtype=result, bound=bound),
            dtype,
        )

    def permutation(self, shape, dtype, depth):
        order = self.scope.random.sample(range(len(shape)), len(shape))
        source = tuple(shape[order.index(axis)] for axis in range(len(shape)))
        return derived(f"permute({{}}, {order})", self.of(source, dtype, depth), shape=shape)

    def reshape(self, shape, dtype, depth):
        if self.scope.chance(0.3):
            source = tuple(1 if self.scope.chance(0.5) else size for size in shape)
            return derived(f"expand_clone({{}}, {listed(shape)})", self.of(source, dtype, depth), shape=shape)
        source = [*shape, 1][: min(len(shape) + self.scope.chance(0.3), 5)]
        self.scope.random.shuffle(source)
        return derived(
            f"reshape({{}}, {listed(shape)})", padded(self.of(tuple(source), dtype, depth)), shape=shape
        )

    def concat(self, shape, dtype, depth):
        axis = self.axis(shape)
        if not isinstance(shape[axis], int) or shape[axis] < 2:
            return None
        first = self.scope.pick([shape[axis] // 2, self.scope.random.randrange(1, shape[axis])])
        a, b = (self.of(changed(shape, axis, size), dtype, depth) for size in (first, shape[axis] - first))
        return derived(
            f"concat([{{}}, {{}}], {axis})", padded(a), b, shape=shape, bound=max(a.bound, b.bound, 1)
        )

    def ordering(self, shape, dtype, depth):
        axis = self.axis(shape)
        x, length = self.of(shape, dtype, depth), self.scope.length(shape[axis])
        if self.scope.chance(0.5):
            x = cast(x, "f32") if dtype in ("f16", *UNSIGNED) else x
            return cast(derived(f"cumsum({{}}, {axis})", x, bound=x.bound * length), dtype)
        call = f"argsort({{}}, {axis}, descending={self.scope.pick(['true', 'false'])})"
        return length < 400 and cast(derived(call, x, dtype="i32", bound=length), dtype)

    def indices(self, shape, size):
        return self.scope.parameter(
            shape, self.scope.pick(["i32", "i64"]), low=0, high=self.scope.length(size)
        )

    def indexing(self, shape, dtype, depth):
        axis = self.axis(shape)
        size = self.scope.size_beside(changed(shape, axis, 1))
        if not self.scope.length(size) or size in self.scope.windows:
            return None
        x = padded(self.of(changed(shape, axis, size), dtype, depth))
        name, spanned = self.scope.pick([("gather", shape), ("index_select", shape[axis : axis + 1])])
        return derived(f"{name}({{}}, {axis}, {self.indices(spanned, size)})", x, shape=shape)
