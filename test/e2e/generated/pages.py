"""Products whose operand is gathered from a paged cache, in each of the ways that people write that."""

from generated.tree import Block, Statement


def gathered(scope, cache, table, count, page, width):
    """Statements that name `near`, the rows of `count` pages of one head."""
    head = scope.pick(["0", "1", "b % 2"])
    form = scope.pick(["select", "select", "unrolled", "loop"])
    if form == "select":
        pages = f"index_select({cache}, 0, {table}[b, 1:1 + {count}])"
        return [Statement(f"near = reshape({pages}, [-1, 2, {width}])[:, {head}]")]
    copy = Statement(f"near[i * {page}:(i + 1) * {page}] = {cache}[{table}[b, i + 1], :, {head}]")
    trips = f"range({count})" if form == "unrolled" else f"loop({count})"
    spare = scope.pick([0, 0, 0, page])  # Rows that keep their zeros.
    return [
        Statement(f"near = tensor([{count * page + spare}, {width}], {cache}.dtype)"),
        Statement(f"for i in {trips} {{}}", (Block((copy,)),)),
    ]


def paged_product(scope):
    page, width = scope.pick([4, 8, 16, 24, 128]), scope.pick([16, 40, 64, 128])
    count, rows = scope.pick([1, 2, 3, 7]), scope.pick([1, 4, 33, 150])
    dtype, batch = scope.pick(["f32", "f16", "i8"]), scope.pick([1, 3, 30])
    scope.lengths |= {"P": 9, "B": batch}
    is_written = scope.chance(0.25)
    cache = scope.parameter((scope.pick(["P", 9]), page, 2, width), dtype, "inout " * is_written)
    table = scope.parameter(("B", 8), scope.pick(["i32", "i64"]), low=0, high=9)
    body = gathered(scope, cache, table, count, page, width)
    if is_written:
        body.insert(scope.pick([0, len(body)]), Statement(f"{cache}[b % 9, 0] = 3"))
    length = count * page
    start = scope.pick(["0", "0", "0", f"picks[b % 8] % {length}", str(min(5, length - 1))])
    valid = scope.pick([length, length, "picks[b % 8] * 3"])
    body.append(
        Statement(f"keys = view(near, [{length}, {width}], [{start}, 0], valid_shape=[{valid}, {width}])")
    )
    wide = "i32" if dtype == "i8" else "f32"
    shape, product, result = scope.pick(
        [
            ((rows, width), "{}, keys, {}, b_trans=true", (rows, length)),
            ((rows, length), "{}, keys, {}", (rows, width)),
            ((width, rows), "keys, {}, {}", (length, rows)),
            ((length, rows), "keys, {}, {}, a_trans=true", (width, rows)),
        ]
    )
    other, y = scope.parameter(("B", *shape), dtype), scope.parameter(("B", *result), wide, "inout ")
    epilogue = scope.pick(["", " * 2 + b"])
    body.append(Statement(f"{y}[b] = matmul({product.format(f'{other}[b]', wide)}){epilogue}"))
    return [Statement("for b in loop(B) {}", (Block(tuple(body)),))]
