"""The ways in which programs cut an axis into slices whose lengths are known only at run time."""

from generated.scope import Window

MOST_TRIPS = 12


def window_over(scope, size):
    """The header of a loop or branch, its index if it has one, and the window in its body."""
    j, length = scope.name("j"), scope.length(size)
    step = max(scope.pick([1, 3, 16, 32, 128]), length // MOST_TRIPS)
    first, second = (f"picks[{scope.random.randrange(8)}]" for _ in range(2))
    start, stop = f"{first} % max({size}, 1)", f"min({second} + 9, {size})"
    tiles = f"for {j} in loop(0, {size}, {step})"
    choices = [
        (tiles, j, Window(j, f"min({j} + {step}, {size})", size)),
        (tiles, j, Window(j, f"{j} + min({step}, {size} - {j})", size)),
        (f"for {j} in loop(0, {size}, {max(step, length // 3)})", j, Window(j, size, size)),
        (f"for {j} in loop(0, {size}, {max(step, length // 3)})", j, Window(0, f"{j} + 1", size)),
        (
            f"for {j} in loop(ceil_div({size}, {step}))",
            j,
            Window(f"{j} * {step}", f"min(({j} + 1) * {step}, {size})", size),
        ),
        (f"for {j} in loop({start}, {stop}, {step})", j, Window(j, f"min({j} + {step}, {stop})", size)),
        ("if n != 3", None, Window(start, stop, size)),
        ("if n != 3", None, Window(start, f"{start} + {second} % 40", size, overhangs=True)),
    ]
    if length <= 4 * MOST_TRIPS:
        header = f"for {j}, count_{j} in loop_unroll({size}, unroll_list={scope.pick([[4], [8, 2]])})"
        choices += [(header, j, Window(j, f"{j} + count_{j}", size))] * 2
    return scope.pick(choices)
