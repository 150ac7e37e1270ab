"""The types of eight bits and fewer through DLPack, from Python."""

import numpy as np
import pytest

import ptoc
from harness import Workspace
from narrow import NARROW, PACKED, bytes_of, every_code, numbers
from ptoc._tensors import _capsule_pointer, _DLTensor

SOURCE = "".join(
    f"kernel from_{t}(x: {t}[2, N], out y: f32[2, N], out copy: {t}[2, N]) {{"
    " y[:] = cast(x, f32); copy[:] = x }\n"
    for t in NARROW
)


@pytest.fixture(scope="module")
def module(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("narrow")
    work = Workspace(request.config.getoption("--ptoc").resolve(), folder)
    work.call(work.binary, "-", "--emit=module", "-o", "k.ptom", input=SOURCE)
    return ptoc.load(folder / "k.ptom")


class Retyped:
    """Lends the bytes of an array under another DLPack type, with the last axis scaled."""

    def __init__(self, array, dtype, factor=1):
        self.array, self.dtype_given, self.factor = array, dtype, factor

    def __dlpack__(self, **options):
        capsule = self.array.__dlpack__()
        tensor = _DLTensor.from_address(_capsule_pointer(capsule, b"dltensor"))
        tensor.dtype, tensor.strides = self.dtype_given, None
        tensor.shape[tensor.ndim - 1] *= self.factor
        return capsule


def forms_of(dtype):
    """The ways to pass bytes as a tensor of that type."""
    code = {"f8e4m3": 10, "f8e5m2": 12, "f8e8m0": 14, "hif8": 200, "f4e2m1": 17, "i4": 0, "u4": 1}[dtype]
    if dtype in PACKED:
        return [np.asarray, lambda raw: Retyped(raw, (code, 4, 2)), lambda raw: Retyped(raw, (code, 4, 1), 2)]
    return [np.asarray, lambda raw: Retyped(raw, (code, 8, 1)), lambda raw: raw.view(NARROW[dtype])]


@pytest.mark.parametrize("dtype", NARROW)
def test_every_form(module, dtype):
    kernel, x = module[f"from_{dtype}"], every_code(dtype).reshape(2, -1)
    assert [parameter.dtype for parameter in kernel.parameters] == [dtype, "f32", dtype]
    for form in forms_of(dtype):
        y, copy = np.zeros(x.shape, np.float32), np.zeros_like(bytes_of(x))
        kernel(form(bytes_of(x)), y, form(copy))
        np.testing.assert_array_equal(y, numbers(x))
        np.testing.assert_array_equal(copy, bytes_of(x))
    y, copy = kernel.run(bytes_of(x))
    np.testing.assert_array_equal(y, numbers(x))
    np.testing.assert_array_equal(copy.view(np.uint8), bytes_of(x))


def test_refusals(module):
    y, raw = np.zeros((2, 8), np.float32), np.zeros((2, 8), np.uint8)
    for dtype, x, message in [
        ("f8e4m3", raw.view(NARROW["f8e5m2"]), "'x' is f8e5m2, but the kernel takes f8e4m3"),
        ("f8e4m3", raw.view(np.int8), "'x' is i8, but the kernel takes f8e4m3"),
        ("i4", raw.view(NARROW["i4"]), "it has a byte for each element of four bits"),
        ("i4", Retyped(raw, (17, 4, 2)), "'x' is f4e2m1x2, but the kernel takes i4"),
        ("i4", raw[:, :4], "'x' is not contiguous"),
        ("i4", raw, "needs 16"),
    ]:
        with pytest.raises(ptoc.Error, match=message):
            module[f"from_{dtype}"](x, y, np.zeros((2, 4 if dtype in PACKED else 8), np.uint8))
