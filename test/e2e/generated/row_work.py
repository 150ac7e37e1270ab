"""Work on rows with sorts, masks, reshapes and short scatters: whole, or in a loop of batched trips."""

from generated.tree import Block, Statement


class RowWork:
    """Each step gives new rows of the same width, in small whole numbers."""

    def __init__(self, scope, rows, width):
        self.scope, self.rows, self.width = scope, rows, width

    def product(self, x):
        return f"{x} @ {self.scope.parameter((self.width, self.width), 'f32')}"

    def ranked(self, x):
        return f"{x} + sum(cast(topk({x}, {self.scope.pick([2, 3, 5])})[1], f32), -1, keepdim=true)"

    def inverse_order(self, x):
        return f"cast(argsort(argsort({x}), descending={self.scope.pick(['true', 'false'])}), f32)"

    def scattered(self, x):
        count = self.scope.pick([1, 4, 9])
        source = self.scope.pick(["5.0", f"{x}[:, 3:{3 + count}]"])
        return f"scatter({x}, 1, cast(abs({x}[:, :{count}]), i32) % {self.width}, {source})"

    def masked(self, x):
        shift = self.scope.pick(["0", "n", "picks[1]", "-picks[2]", "n * 300", "t", "(2147483600 + n)"])
        sides = [f"arange({self.width})", f"unsqueeze(arange({self.rows}) + {shift}, 1)"]
        arms = [x, self.scope.pick(["1.0", f"-{x}"])]
        self.scope.random.shuffle(sides)
        self.scope.random.shuffle(arms)
        return (
            f"where({sides[0]} {self.scope.pick(['<', '<=', '>', '==', '!='])} {sides[1]}, {', '.join(arms)})"
        )

    def unzipped(self, x):
        ways, dtype = self.scope.pick([2, 2, 4]), self.scope.pick(["f32", "bf16", "i16"])
        lanes = f"reshape(cast({x} + 1, {dtype}), [{self.rows}, -1, {ways}])"
        return f"cast(reshape(transpose({lanes}, 1, 2), [{self.rows}, {self.width}]), f32)"

    def rotated(self, x):
        half = self.width // 2
        return f"{x} + concat([-{x}[:, 1::2], {x}[:, :{half}]], -1)"

    def grouped(self, x):
        groups = f"reshape({x} * 2 + arange({self.width}, dtype=f32), [{self.rows}, 4, -1])"
        return f"reshape({groups} - amax({groups}, -1, keepdim=true), [{self.rows}, {self.width}])"

    def step(self):
        steps = [self.product, self.ranked, self.inverse_order, self.scattered, self.masked, self.masked]
        return self.scope.pick([*steps, self.unzipped, self.rotated, self.grouped])


def row_work(scope):
    step, width = scope.pick([1, 3, 16, 64]), scope.pick([16, 32, 64, 136, 256])
    scope.lengths["T"] = max(step * scope.pick([1, 5, 9, 40]) - scope.pick([0, 0, 1, step // 2]), 1)
    shape = (scope.pick(["T", scope.lengths["T"]]), width)
    x, y = scope.parameter(shape, "f32"), scope.parameter(shape, "f32", "inout ")
    is_loop = scope.chance(0.6)
    work = RowWork(scope, step if is_loop else shape[0], width)
    rows = f"{x}[t:t + {step}]"
    lines, last = [f"v0 = {scope.pick([rows, f'fillpad({rows}, 1.0)']) if is_loop else x}"], "v0"
    for _ in range(scope.pick([1, 2, 4, 6])):
        name = scope.name("v")
        lines.append(f"{name} = wrap({work.step()(last)})")
        last = name
    if not is_loop:
        return [Statement(line) for line in ("t = 2", *lines, f"{y}[:] = {last}")]
    if scope.chance(0.4):
        state = scope.parameter((1, width), "f32", "inout ")
        lines.append(f"{state}[:] = wrap({state} * 3 + sum({last}, 0, keepdim=true))")
        last = f"{last} + {state}"
    lines.append(f"{y}[t:t + {step}] = {last}")
    return [Statement(f"for t in loop(0, {shape[0]}, {step}) {{}}", (Block(tuple(map(Statement, lines))),))]
