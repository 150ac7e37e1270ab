"""Runs the suites in operations/ on every executor, and checks that they cover the operation table."""

import re

import pytest

from harness import EXECUTORS, ROOT, TARGETS, needs_pto_isa
from operations import SUITES
from operations.suite import DYNAMIC, RAGGED, STATIC
from programs import CASES
from tensors import FLOATS, INTEGERS, STORAGE

# Every type is run ragged. The other forms differ in tiling, not in arithmetic, so they share out the types.
FORMS = {
    RAGGED: STORAGE,
    DYNAMIC: ["f32", "f16", "i8", "i32", "bool"],
    STATIC: ["f32", "bf16", "u8", "i16", "i64"],
}


def is_worth_running(family, dtype, form):
    if family == "scalars":  # The front end settles these, whatever the form.
        return form == RAGGED
    # These are written in the language, alike for all floats, and take long to compile.
    if family in ("convolutions", "statistics") and dtype != "f32":
        return form == RAGGED
    # Unsigned words are moved as the signed ones are, and are cast before they are reduced.
    if dtype in ("u16", "u32") and family not in ("elementwise", "broadcasts", "casts", "layout"):
        return (family, dtype) == ("reductions", "u16")
    return dtype in FORMS[form]


RUNS = [(*suite, form) for suite in SUITES for form in FORMS if is_worth_running(*suite, form)]


@pytest.mark.parametrize(("family", "dtype", "form"), RUNS)
@pytest.mark.parametrize("executor", EXECUTORS)
def test_suite(work, request, executor, family, dtype, form):
    run_suite(work, request, executor, family, dtype, form)


@needs_pto_isa
@pytest.mark.parametrize(("family", "dtype"), SUITES)
def test_suite_on_vendor_sim(work, request, family, dtype):
    run_suite(work, request, "vendor-sim", family, dtype, RAGGED)


@needs_pto_isa
@pytest.mark.parametrize(("family", "dtype", "form"), RUNS)
def test_suite_on_vendor_emu(work, request, family, dtype, form):
    """In every form, as the headers choose their path by what is static."""
    run_suite(work, request, "vendor-emu", family, dtype, form)


def run_suite(work, request, executor, family, dtype, form):
    suite = SUITES[family, dtype].select(form, re.compile(request.config.getoption("--only")).search)
    if not suite.probes:
        pytest.skip("--only leaves nothing")
    (work.folder / "suite.pto").write_text(suite.source(form))
    launch = work.prepare("suite.pto", executor)

    faults = {}
    for sizes in suite.sizes(form):
        arguments = suite.arguments(form, sizes)
        outputs = work.run(*launch, *work.input_flags(arguments))
        faults = suite.faults(sizes, arguments, outputs) | faults
    if faults:
        pytest.fail("\n".join([str(work.folder / "suite.pto"), *faults.values()]), pytrace=False)


def table_rows():
    """The spelling, traits and type rule of each operation."""
    table = (ROOT / "lib/IR/Ops.def").read_text()
    rows = re.findall(r'^PTOC_OP\(\w+, +"(\w+)", +\d+, \w+, +([^,]+), +(\w+),', table, re.MULTILINE)
    assert len(rows) == table.count("\nPTOC_OP(")
    # test_print.py and test_collectives.py run the others.
    return [row for row in rows if "Printing" not in row[1] and row[0] != "exchange"]


def operations_in(graph):
    return set(re.findall(r"^ +(?:%\S+ = )?(\w+)", graph, re.MULTILINE))


TYPES_BY_RULE = {
    "floats": FLOATS,
    "integers": INTEGERS,
    "numbers": FLOATS | INTEGERS,
    "bits": [*INTEGERS, "bool"],
    "element": INTEGERS,
    "reinterpret": ["f32"],
    "scaledMatmul": [],  # test_microscaling.py runs it.
} | dict.fromkeys(["reduce", "argReduce", "cumsum", "indices", "matmul"], FLOATS | INTEGERS)


@pytest.mark.parametrize("dtype", STORAGE)
def test_every_tensor_operation_is_run(work, dtype):
    seen = set()
    for suite in (suite for (_, suite_dtype), suite in SUITES.items() if suite_dtype == dtype):
        (work.folder / "suite.pto").write_text(suite.source(DYNAMIC))
        seen |= operations_in(work.ptoc("suite.pto", "--emit=tensor", "--passes=", "-o", "-").stdout)
    wanted = {
        name
        for name, traits, rule in table_rows()
        if "Lowered" not in traits and dtype in TYPES_BY_RULE.get(rule, STORAGE)
    }
    assert wanted - seen == set()


def test_every_lowered_operation_is_run(work):
    seen = set()
    for suite in (suite for (_, dtype), suite in SUITES.items() if dtype in ("f32", "i32")):
        (work.folder / "suite.pto").write_text(suite.source(DYNAMIC))
        for target in TARGETS:
            seen |= operations_in(
                work.ptoc("suite.pto", f"--target={target}", "--emit=execute", "--print-after=all").stderr
            )
    # No suite has a mixed task, but test_programs.py runs this one.
    mixed = ROOT / "test/e2e/programs/core/mlp_chain.pto"
    seen |= operations_in(work.ptoc(mixed, "--emit=tile", "-o", "-").stdout)
    # Nor does any read pages or weights in NZ in place, as these do.
    for name in ("pages", "read-nz"):
        program = ROOT / f"test/lit/Ascend/{name}.pto"
        seen |= operations_in(work.ptoc(program, "--emit=tile", "-o", "-").stdout)
    assert {name for name, traits, _ in table_rows() if "Lowered" in traits} - seen == set()


def test_every_function_of_the_language_is_called():
    """Those that the frontend makes from the operation table are covered above, and print apart."""
    frontend = "".join(path.read_text() for path in (ROOT / "lib/Frontend").rglob("*.*"))
    defined = set(re.findall(r'(?:library\.add\("|^def )([a-z]\w*)', frontend, re.MULTILINE))
    assert {"view", "softmax"} <= defined
    sources = [suite.source(DYNAMIC) for suite in SUITES.values()]
    sources += [program.read_text() for program, _ in CASES.values()]
    sources += [(ROOT / f"test/e2e/test_{name}.py").read_text() for name in ("microscaling", "nz")]
    sources += [path.read_text() for path in (ROOT / "test/e2e/programs/ranks").glob("*.*")]
    assert defined - {"print"} - set(re.findall(r"(\w+)\(", "".join(sources))) == set()
