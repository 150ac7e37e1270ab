"""Loops in which matmuls and vector work take turns, as in attention: on Ascend, these become mixed tasks."""

from generated.tree import Block, Statement


def turn(scope, local, weights, dtype):
    """A product of something the trip holds, and vector work on the result."""
    source = scope.pick(["rows", "rows", "rows", "state", *local * 4])
    name, weight = scope.name("v"), f"{weights}[{scope.pick(['j', 'j', 'picks[(i + j) % 8]'])} % 3]"
    product = f"matmul(cast({source}, {dtype}), {weight}, f32, b_trans={scope.pick(['true', 'false'])})"
    others = ["j", "peak", "peak", *local, f"amax(wrap({name}), -1, keepdim=true)"]
    others += [f"amax(wrap({name}), 0, keepdim=true)"] * scope.chance(0.2)
    others += [f"{name}[:1]"] * scope.chance(0.3)
    lines = [f"{name} = {product}", f"{name} = wrap({name} + {scope.pick(others)})"]
    local.append(name)
    if scope.chance(0.3):
        lines.append(f"peak[:] = wrap(peak + sum({name}, -1, keepdim=true))")
    return [Statement(line) for line in lines]


def inner_loop(scope, weights, dtype):
    local = []
    body = [line for _ in range(scope.pick([1, 1, 2, 3])) for line in turn(scope, local, weights, dtype)]
    body.append(Statement(f"state[:] = wrap(state * 3 + {local[-1]} + {scope.pick(local)})"))
    if scope.chance(0.3):
        body = [Statement("if (i + j) % 3 != 1 {}", (Block(tuple(body)),))]
    if scope.chance(0.2):
        return Statement("for j in range(1) {}", (Block(tuple(body)),))
    bounds = scope.pick(["n", "n + 5", "1, 2 * n, 2", "6", "i % 7", "picks[i % 8] % 6"])
    return Statement(f"for j in loop({bounds}) {{}}", (Block(tuple(body)),))


def mixed_loop(scope):
    step, width = scope.pick([1, 3, 6, 16, 32, 50, 128]), scope.pick([8, 16, 24, 64, 128])
    scope.lengths["T"] = max(step * scope.pick([1, 2, 5, 27, 51]) - scope.pick([0, 0, 1, step // 2 + 1]), 0)
    shape = (scope.pick(["T", scope.lengths["T"] or 1]), width)
    dtype = scope.pick(["f32", "f16"])
    x, y = scope.parameter(shape, dtype), scope.parameter(shape, "f32", "inout ")
    weights = scope.parameter((3, width, width), dtype)
    start = [
        f"rows = view({x}, [{step}, {width}], [i, 0])",
        f"state = tensor([{step}, {width}], f32)",
        f"peak = tensor([{step}, 1], f32)",
        "state[:] = 1; peak[:] = 2",
    ]
    loops = [inner_loop(scope, weights, dtype) for _ in range(scope.pick([1, 1, 2]))]
    end = Statement(f"assemble(state + peak, [i, 0], {y})")
    if scope.chance(0.1):
        total = scope.parameter((step, width), "f32", "inout ")
        loops.append(Statement(f"{total}[:] = wrap({total} * 3 + state)"))
    body = Block((*map(Statement, start), *loops, end))
    return Statement(f"for i in loop(0, {shape[0]}, {step}) {{}}", (body,))
