"""The installed tree, the packages and the wheel, each used from outside the checkout."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from harness import BUILD, LLVM, ROOT, environment_for

WHEEL_REQUIREMENTS = ["scikit-build-core==0.11.6", "numpy==2.2.6", "pytest==8.4.2"]
RIGHT = "1000 of 1000 results are right"


def copy_example(work, name, to=None):
    return shutil.copytree(ROOT / "examples" / name, work.folder / (to or name))


def edit(path, old, new):
    """The file becomes newer than every other, however coarse the file system's clock."""
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, (2**32, 2**32))


def test_make_example(work, installed):
    folder, environment = copy_example(work, "make"), environment_for(installed)
    make = ["make", "-j", "-C", folder]
    assert RIGHT in work.call(*make, "check", env=environment).stdout
    assert "libptocrt.so.1" in work.call("readelf", "-d", folder / "main").stdout
    work.call(*make, "-q", env=environment)

    edit(folder / "activations.pto", "x * slope", "x")
    assert "500 of 1000" in work.call(*make, "check", env=environment, status=2).stdout


def test_static_linking_through_pkg_config(work, installed):
    copy_example(work, "make")
    script = """ptoc make/layer.pto --emit=module
                cc make/main.c -static $(pkg-config --static --cflags --libs ptocrt) -o main"""
    work.call("sh", "-ec", script, env=environment_for(installed))
    assert RIGHT in work.call("./main", "layer.ptom", env={}).stdout


@pytest.mark.parametrize(("generator", "library"), [("Ninja", "ptocrt-static"), ("Unix Makefiles", "ptocrt")])
def test_cmake_example(work, installed, generator, library):
    folder = copy_example(work, "cmake", to="my project")
    lists = folder / "CMakeLists.txt"
    kinds = ["exe", "kernels", "tile"]
    lists.write_text(
        lists.read_text().replace("ptocrt-static", library)
        + "".join(
            f"ptoc_add_kernel({k} SOURCE centre.pto EMIT {k} INCLUDE_DIRECTORIES include)\n" for k in kinds
        )
    )
    work.call("cmake", "-S", folder, "-B", "out dir", "-G", generator, env=environment_for(installed))

    def compiled():
        return work.call("cmake", "--build", "out dir").stdout.count("Compiling kernel")

    assert compiled() == 2 + len(kinds)
    assert "0 tests failed out of 2" in work.call("ctest", "--test-dir", "out dir").stdout
    assert "f32[ROWS, 64]" in work.call("out dir/main", "out dir/centre-host.ptom").stdout
    assert "f32[ROWS, 16]" in work.call("out dir/bin/exe", "--help").stdout
    assert compiled() == 0

    edit(folder / "include/rows.pto", "x - mean", "x + mean")
    assert compiled() == 2 + len(kinds)
    work.call("out dir/main", "out dir/centre-host.ptom", status=1)


def test_lit_example(work, installed):
    lit = [sys.executable, LLVM / "build/utils/lit/lit.py", "-v", copy_example(work, "lit")]
    assert "Passed: 1" in work.call(*lit, env=environment_for(installed)).stdout


@pytest.mark.parametrize("generator", ["DEB", "TGZ"])
def test_package(work, generator):
    work.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", work.folder / "made")
    (package,) = work.folder.glob("made/ptoc*")
    (work.folder / "unpacked").mkdir()
    if generator == "DEB":
        work.call("dpkg-deb", "--extract", package, "unpacked")
        needed = work.call("dpkg-deb", "--field", package, "Depends").stdout.split(",")
        names = {entry.split()[0] for entry in needed}
        assert names == {"libc6", "libdlpack-dev", "libgcc-s1", "libgomp1", "libstdc++6"}
    else:
        work.call("tar", "-xf", package, "-C", "unpacked")
    (prefix,) = (work.folder / "unpacked").iterdir()

    assert (prefix / "share/ptoc/prelude/layers.pto").is_file()
    shutil.copytree(prefix / "share/doc/ptoc/examples/make", work.folder / "make")
    script = """cd make && make check
                ptoc run layer.pto --random-inputs --arg N=9 --arg slope=2 --verify
                python3 -c 'import ptoc; print(ptoc.load("layer.ptom"), ptoc.__file__)'"""
    printed = work.call("sh", "-ec", script, env=environment_for(prefix)).stdout
    assert RIGHT in printed
    assert "matches the reference" in printed
    assert f"<ptoc.Module for host: layer> {prefix}" in printed


def test_what_a_build_needs(work):
    """Installing needs no Catch2, and the runtime alone no LLVM or CLI11 either."""
    configure = ["cmake", "-G", "Ninja", "-DCMAKE_DISABLE_FIND_PACKAGE_Catch2=ON"]
    work.call(*configure, "-S", ROOT, "-B", "whole")
    without = ["-DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON", "-DPTOC_LLVM_ROOT=/absent", "-DPTOC_RUNTIME_ONLY=ON"]
    work.call(*configure, *without, "-S", ROOT / "python", "-B", "wheel")
    assert "libptocrt.so" in work.call("ninja", "-C", "wheel", "-t", "commands").stdout


def test_wheel(work):
    work.call(sys.executable, "-m", "venv", "venv")
    python = work.folder / "venv/bin/python"
    pip = [python, "-m", "pip", "install", "--quiet", "--no-compile"]
    if (fetched := subprocess.run([*pip, *WHEEL_REQUIREMENTS], capture_output=True, text=True)).returncode:
        pytest.skip(f"pip cannot fetch what this test needs: {fetched.stderr}")
    reuse = f"--config-settings=cmake.define.PTOC_BUILD={BUILD}"
    work.call(python, "-m", "pip", "wheel", "--no-build-isolation", "--no-index", reuse, ROOT)
    work.call(*pip, "--no-index", *work.folder.glob("ptoc-*-py3-none-*.whl"))

    (package,) = work.folder.glob("venv/lib/*/site-packages/ptoc")
    assert {"py.typed", "libptocrt.so"} < {path.name for path in package.iterdir() if not path.is_symlink()}
    same = "import ptoc, importlib.metadata as m; assert ptoc.__version__ == m.version('ptoc')"
    work.call(python, "-Ic", same)
    kernel, commands = re.findall(r"```\w+\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[:2]
    (work.folder / "norm.pto").write_text(kernel)
    alone = {"PATH": f"{python.parent}:/usr/bin", "PTOC_CACHE_DIR": str(work.folder / "modules")}
    assert "matches the reference" in work.call("sh", "-ec", commands, env=alone).stdout
    from_python = """import numpy as np, ptoc
y = ptoc.compile("norm.pto")["norm"].run(np.ones((3, 512), "f2"), np.eye(512, dtype="f2"))
assert np.allclose(y, 1, atol=1e-3)"""
    work.call(python, "-Ic", from_python, env=alone)

    tests = [ROOT / "test/e2e/test_python.py", "--basetemp=tests", "-o", f"cache_dir={work.folder}/cache"]
    work.call(python, "-Im", "pytest", *tests, "-o", "pythonpath=test/e2e")
