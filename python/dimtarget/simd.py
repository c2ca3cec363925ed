"""The instruction set that the kernels use. The environment variable DIMTARGET_SIMD sets the first one."""

from dimtarget._core import image as _core

__all__ = ["active", "available", "select"]


def available() -> list[str]:
    """The sets that this CPU runs, slowest first: "baseline" (SSE2 or NEON), "avx2" and "avx512"."""
    return _core.available_simd()


def active() -> str:
    """The set in use; the fastest unless another was chosen."""
    return _core.active_simd()


def select(name: str) -> None:
    """Use the named set in the whole process."""
    _core.select_simd(name)
