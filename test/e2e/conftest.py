import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD, ROOT, Workspace

# Tests run side by side, so threads that spin while they wait would take each other's cores.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
# Where scripts/test puts requirements.txt. It comes last, so that NumPy stays Debian's.
sys.path.append(str(BUILD / f"judges/lib/python3.{sys.version_info.minor}/site-packages"))


def pytest_addoption(parser):
    parser.addoption("--ptoc", type=Path, default=ROOT / "build/bin/ptoc", help="the compiler to test")
    parser.addoption(
        "--only", default="", metavar="REGEX", help="keep only the matching expressions of test_operations"
    )


@pytest.fixture
def work(request, tmp_path):
    return Workspace(request.config.getoption("--ptoc").resolve(), tmp_path)


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The prefix of an installed tree, which has since been moved."""
    folder = tmp_path_factory.mktemp("installed")
    Workspace(None, folder).call("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="session")
def cann(tmp_path_factory):
    """A folder for ASCEND_HOME_PATH, with the stand-ins for CANN's compiler and libraries."""
    stand_in, home = ROOT / "test/e2e/stand_in", tmp_path_factory.mktemp("cann") / "it's here"
    for folder in ("bin", "lib64", "include/pto"):
        (home / folder).mkdir(parents=True)
    (home / "include/pto/pto-inst.hpp").touch()
    (home / "bin/bisheng").symlink_to(stand_in / "bisheng")
    (home / "lib64/libruntime.so").symlink_to("libascendcl.so")
    library = home / "lib64/libascendcl.so"
    subprocess.run(["c++", "-shared", "-fPIC", stand_in / "ascendcl.cpp", "-o", library], check=True)
    hccl = ["c++", "-shared", "-fPIC", stand_in / "hccl.cpp", library, "-o", home / "lib64/libhccl.so"]
    subprocess.run(hccl, check=True)
    return home
