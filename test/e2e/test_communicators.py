"""The engines, from Python and from C. HCCL is a stand-in, which aborts if it is misused."""

import re
import subprocess
import sys

import pytest

import ptoc
from harness import BUILD, ROOT
from rank_programs import PICKS, SOURCE, check_results, input_of
from ranks import FILES, environment, on_ranks, outputs_of, save_inputs
from stand_in import CORES
from tensors import load, typed

PROGRAMS = ROOT / "test/e2e/rank_programs.py"
INPUTS = [{"x": typed(input_of(rank)), "picks": typed(PICKS, "i32")} for rank in range(3)]


def for_python(**more):
    return environment(PYTHONPATH=":".join(sys.path), **more)


def for_npu(work, cann):
    for folder in ("links", "modules"):
        (work.folder / folder).mkdir()
    variables = for_python(
        ASCEND_HOME_PATH=str(cann),
        STAND_IN_LINKS=str(work.folder / "links"),
        STAND_IN_MODULES=str(work.folder / "modules"),
        STAND_IN_CXX=f"c++ -DSTAND_IN_SIMULATOR {CORES}",
    )
    variables.pop("PTO_ISA_ROOT", None)
    return variables


@pytest.fixture
def module(work):
    (work.folder / "k.pto").write_text(SOURCE)
    work.ptoc("k.pto", "--target=host", "--emit=module", "--layout=rows:x/1", "-o", "k.ptom")
    return work.folder / "k.ptom"


def test_one_rank_needs_no_engine(work, module):
    check_results(*ptoc.load(module)["k"].run(input_of(0), PICKS), 1)
    (outputs,) = outputs_of(
        work,
        "--ranks",
        INPUTS[:1],
        "env",
        "LD_DEBUG=files",
        "LD_DEBUG_OUTPUT=loaded",
        work.binary,
        "run",
        module,
        "--kernel=k",
    )
    check_results(outputs["total"].values, outputs["all"].values, 1)
    (log,) = work.folder.glob("loaded.*")
    assert "libc.so" in log.read_text()
    assert "libmpi" not in log.read_text()


def test_mpi_from_python(work, module):
    work.call(*on_ranks("mpirun", 3, sys.executable, PROGRAMS, "mpi", work.folder), env=for_python())


def test_torch_distributed(work, module):
    pytest.importorskip("torch.distributed")
    command = [sys.executable, PROGRAMS, "torch_groups", work.folder]
    ranks = [subprocess.Popen(command, env=for_python(RANK=str(rank))) for rank in range(3)]
    try:
        assert [rank.wait(200) for rank in ranks] == [0] * 3
    finally:
        for rank in ranks:
            rank.kill()


def test_a_callers_engine_and_its_mpi_communicator(work, module):
    flags = (
        work.call("mpicc", "--showme:compile").stdout.split()
        + work.call("mpicc", "--showme:link").stdout.split()
    )
    library = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lptocrt"]
    work.call(
        "cc",
        ROOT / "test/e2e/programs/ranks/engines.c",
        f"-I{ROOT}/include",
        *flags,
        *library,
        "-o",
        "engines",
    )
    printed = work.call(*on_ranks("mpirun", 4, "./engines"), env=environment()).stdout
    assert sorted(printed.splitlines()) == [
        f"{rank}: 10 from all, {4 + rank % 2 * 2} from two" for rank in range(4)
    ]


def test_a_language_model_on_two_ranks(work):
    command = on_ranks("mpirun", 2, sys.executable, PROGRAMS, "language_model", work.folder)
    work.call(*command, env=for_python(PTOC=str(work.binary)))


def test_pyptos_shared_memory(work):
    script = ROOT / "test/e2e/programs/ranks/shared_memory.py"
    work.call(*on_ranks("mpirun", 3, sys.executable, script), env=for_python(PTOC_CACHE_DIR=str(work.folder)))


def test_npus_on_streams(work, cann):
    work.call(*on_ranks("mpirun", 3, sys.executable, PROGRAMS, "npu", work.folder), env=for_npu(work, cann))


def test_npus_from_the_command_line(work, cann):
    variables = for_npu(work, cann)
    (work.folder / "k.pto").write_text(SOURCE)
    build = ["--device=npu", "--emit=module", "--layout=dense", "-o", "modules/k.ptom"]
    work.call(work.binary, "k.pto", *build, env=variables)
    save_inputs(work, INPUTS)
    command = [work.binary, "run", "modules/k.ptom", "--kernel=k", *FILES]

    failing = on_ranks("mpirun", 3, "env", "STAND_IN_HCCL_STATUS=6", *command)
    errors = work.call(*failing, env=variables, status=1).stderr
    assert re.search(
        r"k.pto:2:\d+: error: F70021 .*on rank \d: HcclAlltoAllV failed with HCCL's error 6", errors
    )
    assert not list(work.folder.glob("*out*"))

    for engine, count in [("mpirun", 3), ("--ranks", 2), ("--ranks", 1)]:
        log = work.folder / f"calls{count}"
        work.call(*on_ranks(engine, count, *command), env=variables | {"STAND_IN_LOG": str(log)})
        outputs = load(work.folder / f"out{count - 1}.safetensors")
        check_results(outputs["total"].values, outputs["all"].values, count)
        assert log.read_text().count("HcclAlltoAllV") == (9 if engine == "mpirun" else 0)
        assert set(re.findall(r"launch \d+ on (\d)", log.read_text())) == set(map(str, range(count)))
