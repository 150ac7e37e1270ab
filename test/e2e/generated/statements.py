"""Random kernels: buffers, writes, loops, branches and hints around random expressions."""

from dataclasses import dataclass, replace

from generated.chains import chain
from generated.expressions import LARGEST, Expressions, changed, wrapped
from generated.mixed import mixed_loop
from generated.pages import paged_product
from generated.row_work import row_work
from generated.scope import Scope
from generated.tree import Block, Expr, Statement, listed
from generated.windows import window_over


@dataclass(frozen=True)
class Kernel:
    parameters: list
    inputs: dict
    body: Block

    def definition(self, name):
        return f"kernel {name}({', '.join(self.parameters)}) {self.body}\n"

    def simpler(self):
        return (replace(self, body=body) for body in self.body.simpler())


class Statements:
    def __init__(self, scope):
        self.scope, self.expressions = scope, Expressions(scope)
        self.simple = [self.assignment] * 4 + [self.binding] * 3 + [self.assembly] * 2
        self.simple += [self.local, self.row, self.scatter, self.hint]
        self.compound = [self.loop, self.tiled_loop, self.tiled_loop, self.branch, *[self.windowed] * 3]

    def block(self, nesting, count, last=None):
        scope = self.scope
        outer = list(scope.values), list(scope.buffers)
        statements = [
            scope.pick(self.compound)(nesting + 1)
            if nesting < 2 and scope.chance(0.3)
            else scope.pick(self.simple)()
            for _ in range(count)
        ]
        statements += [last()] if last else []
        scope.values, scope.buffers = outer
        return Block(tuple(filter(None, statements)))

    def expression(self, shape, dtype):
        return self.expressions.of(shape, dtype, self.scope.pick([0, 1, 1, 2, 2, 3]))

    def buffer(self):
        scope = self.scope
        if not scope.buffers or scope.chance(0.25):
            scope.buffers.append(
                replace(
                    scope.parameter(scope.enclosing(scope.shape()), scope.dtype(), "inout "), bound=LARGEST
                )
            )
        return scope.pick(scope.buffers)

    def assignment(self):
        to = self.buffer()
        shape = self.expressions.stretchable(to.shape) if self.scope.chance(0.2) else to.shape
        return Statement(f"{to}[:] = {{}}", (self.expression(shape, to.dtype),))

    def binding(self):
        like = self.buffer()
        value, name = self.expression(like.shape, self.scope.pick([like.dtype, "f32"])), self.scope.name("v")
        self.scope.values.append(replace(value, text=name, children=()))
        return Statement(f"{name} = {{}}", (value,))

    def part_of(self, to):
        """A value no larger than the buffer, and offsets for it."""
        scope = self.scope
        shape = tuple(
            scope.pick(
                [
                    other
                    for other in [1, size, *scope.sizes]
                    if scope.length(other) <= scope.length(size) or other == 1
                ]
            )
            for size in to.shape
        )
        return self.expression(shape, to.dtype), listed(map(scope.offset, to.shape))

    def assembly(self):
        to = self.buffer()
        value, offsets = self.part_of(to)
        if to.dtype == "bool" or self.scope.chance(0.7):
            return Statement(f"assemble({{}}, {offsets}, {to})", (value,))
        return self.accumulation(f"atomic_add({{}}, {offsets}, {to})", value, to)

    def accumulation(self, text, value, to):
        return Statement(f"{text}; {to}[:] = {wrapped(replace(to, bound=LARGEST + 1))}", (value,))

    def local(self):
        like = self.buffer()
        local = Expr(self.scope.name("t"), like.shape, like.dtype, LARGEST)
        value, offsets = self.part_of(local)
        self.scope.buffers.append(local)
        declaration = f"{local} = tensor({listed(local.shape)}, {local.dtype})"
        if self.scope.chance(0.5):
            return Statement(f"{declaration}; {local}[:] = {int(self.scope.chance(0.5))}")
        return Statement(f"{declaration}; assemble({{}}, {offsets}, {local})", (value,))

    def row(self):
        to = self.buffer()
        if len(to.shape) < 2 or not self.scope.length(to.shape[0]):
            return None
        return Statement(
            f"{to}[{self.scope.offset(to.shape[0])}] = {{}}", (self.expression(to.shape[1:], to.dtype),)
        )

    def scatter(self):
        to = self.buffer()
        axis = self.expressions.axis(to.shape)
        count = self.scope.size_beside(changed(to.shape, axis, 1))
        if to.dtype == "bool" or not self.scope.length(to.shape[axis]) or self.scope.length(count) > 200:
            return None
        value = self.expression(changed(to.shape, axis, count), to.dtype)
        if self.scope.chance(0.5):
            indices = self.expressions.indices(value.shape, to.shape[axis])
            return Statement(f"{to}[:] = scatter({to}, {axis}, {indices}, {{}})", (value,))
        indices = self.expressions.indices((count,), to.shape[axis])
        return self.accumulation(f"index_add_({to}, {axis}, {indices}, {{}})", value, to)

    def hint(self):
        pick = self.scope.pick
        if self.scope.chance(0.3):
            pairs = [[size, size * pick([1, 2])] for size in [pick([16, 32, 64, 100]) for _ in "mkn"]]
            return Statement(f"set_cube_tile_shapes({listed(pairs)[1:-1]})")
        sizes = [pick([1, 2, 8, 16]) for _ in self.buffer().shape[1:]] + [pick([8, 16, 32, 50, 64, 512])]
        return Statement(f"set_vec_tile_shapes({listed(sizes)[1:-1]})")

    def looping(self, bounds, nesting, count, last=None):
        index = self.scope.name("j")
        self.scope.indices.append(index)
        body = self.block(nesting, count, last and (lambda: last(index)))
        self.scope.indices.pop()
        return Statement(f"for {index} in loop({bounds}) {{}}", (body,))

    def loop(self, nesting):
        bounds = self.scope.pick(["n", "3", "1", "1, n, 2", f"{self.scope.scalar()} % 4"])
        return self.looping(bounds, nesting, self.scope.pick([1, 2, 3]))

    def tiled_loop(self, nesting):
        """Each trip writes its own tile of a buffer."""
        scope, to = self.scope, self.buffer()
        axis = scope.random.randrange(len(to.shape))
        step = max(scope.pick([1, 4, 16, 24]), scope.length(to.shape[axis]) // 12)
        shape = changed(to.shape, axis, step)

        def write(index):
            offsets = listed(changed((0,) * len(shape), axis, index))
            for x in [scope.parameter(to.shape, to.dtype), *[to] * scope.chance(0.3)]:
                scope.values.append(
                    replace(x, text=f"view({x}, {listed(shape)}, {offsets})", shape=shape, whole=False)
                )
            return Statement(f"assemble({{}}, {offsets}, {to})", (self.expression(shape, to.dtype),))

        return self.looping(f"0, {to.shape[axis]}, {step}", nesting, scope.pick([0, 0, 1]), write)

    def windowed(self, nesting):
        """Writes a slice of a buffer. Other sizes in the expression may be that slice's length too."""
        scope, to = self.scope, self.buffer()
        axis = scope.random.randrange(len(to.shape))
        name = scope.name("w")
        header, index, window = window_over(scope, to.shape[axis])
        shape = changed(to.shape, axis, name)
        outer = list(scope.sizes), list(scope.indices)
        scope.windows[name], scope.lengths[name] = window, scope.length(window.size) + 40 * window.overhangs
        scope.sizes.append(name)
        scope.indices += [index] * bool(index)

        def write():
            if scope.chance(0.3):
                scope.values.append(replace(to, text=to.text + scope.slices(shape), shape=shape, whole=False))
            return Statement(f"{to}{scope.slices(shape)} = {{}}", (self.expression(shape, to.dtype),))

        length = Statement(f"{name} = max({window.stop} - ({window.start}), 0)")
        body = Block((length, *self.block(nesting, scope.pick([0, 0, 1]), write).children))
        scope.sizes, scope.indices = outer
        return Statement(header + " {}", (body,))

    def branch(self, nesting):
        condition = self.scope.condition()
        return Statement(
            f"if {condition} {{}} else {{}}",
            tuple(self.block(nesting, count) for count in (2, self.scope.pick([0, 1]))),
        )


def generate(seed):
    scope = Scope(seed)
    if seed % 8 == 7:
        return Kernel(scope.parameters, scope.inputs, Block((mixed_loop(scope),)))
    if idiom := {19: chain, 3: paged_product, 11: paged_product, 5: row_work, 13: row_work, 21: row_work}.get(
        seed % 32
    ):
        return Kernel(scope.parameters, scope.inputs, Block(tuple(idiom(scope))))
    statements = Statements(scope)
    last = scope.pick([statements.assignment, lambda: statements.windowed(1)])
    body = statements.block(0, scope.pick([0, 1, 2, 3]), last)
    return Kernel(scope.parameters, scope.inputs, body)
