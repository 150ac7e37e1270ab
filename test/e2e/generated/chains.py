"""Whole-tensor code around products, large enough that Ascend runs it strip by strip."""

from generated.tree import Statement


class Chain:
    """Each step names a new value, made from the last. Values stay small whole numbers, so they are exact."""

    def __init__(self, scope):
        self.scope, self.dtype = scope, scope.pick(["f32", "f16"])
        batch, rows, self.width = scope.pick(
            [(None, 6144, 64), (None, 6200, 48), (48, 128, 64), (25, 200, 32), (7, 900, 64), (100, 33, 64)]
        )
        scope.lengths |= {"B": batch, "T": rows}
        self.rows = scope.pick(["T", rows])
        self.lead = (scope.pick(["B", batch]), self.rows) if batch else (self.rows,)
        self.last, self.lines = scope.parameter((*self.lead, self.width), "f32").text, []

    def step(self, text):
        self.last = self.scope.name("v")
        self.lines.append(Statement(f"{self.last} = {text}"))

    def gather(self):
        table = self.scope.parameter((40, self.width), "f32")
        ids = self.scope.parameter(self.lead, "i32", low=0, high=40)
        shape = ", ".join(map(str, (*self.lead, self.width)))
        self.step(f"{self.last} + reshape(index_select({table}, 0, reshape({ids}, [-1])), [{shape}])")

    def product(self, widths):
        scope, width = self.scope, self.scope.pick(widths)
        weights = scope.parameter((*self.lead[:-1] * scope.chance(0.5), self.width, width), self.dtype)
        self.step(f"wrap(matmul(cast({self.last}, {self.dtype}), {weights}, f32))")
        self.width = width

    def heads(self):
        """A product for each group of 16 columns."""
        if len(self.lead) > 1 or self.width % 16:
            return
        weights = self.scope.parameter((self.width // 16, 16, 16), "f32")
        parts = f"transpose(reshape({self.last}, [{self.rows}, {self.width // 16}, 16]), 0, 1)"
        self.step(f"reshape(transpose(wrap({parts} @ {weights}), 0, 1), [{self.rows}, {self.width}])")

    def vector_work(self):
        x, scope = self.last, self.scope
        other = scope.pick(
            [
                lambda: scope.parameter((self.width,), "f32"),
                lambda: scope.parameter((*self.lead, 1), "f32"),
                lambda: f"amax({x}, {scope.pick([-1, -1, -1, -2])}, keepdim=true)",
                lambda: f"cast(unsqueeze(arange({self.rows}), 1) % 7 < arange({self.width}) % 5, f32)",
                lambda: f"concat([{x}[..., 8:], {x}[..., :8]], -1)",
                lambda: f"cumsum({x}, -1)",
            ]
        )()
        self.step(f"wrap({x} * 3 + {other})")

    def output(self):
        if self.scope.chance(0.25):
            y = self.scope.parameter((*self.lead[:-1], self.width, self.rows), "f32", "inout ")
            self.lines.append(Statement(f"{y}[:] = transpose({self.last}, -1, -2)"))
        else:
            y = self.scope.parameter((*self.lead, self.width), "f32", "inout ")
            self.lines.append(Statement(f"{y}[:] = {self.scope.pick(['', f'{y} + '])}{self.last}"))


def chain(scope):
    made = Chain(scope)
    for step in scope.pick([[], [], [made.gather], [made.vector_work]]):
        step()
    made.product([32, 64, 128, 272])
    steps = [made.vector_work] * 3 + [lambda: made.product([16, 40, 64]), made.heads, made.output]
    for _ in range(scope.pick([1, 2, 3, 5])):
        scope.pick(steps)()
    made.output()
    return made.lines
