"""A lit suite of your own. It needs `ptoc`, and LLVM's `FileCheck` and `not`, on PATH."""

# ruff: noqa: F821 (lit defines `config`)
# mypy: ignore-errors
import lit.formats

config.name = "my-kernels"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".pto"]
