import pytest

import dimtarget as dt


@pytest.fixture(params=dt.simd.available())
def each_simd(request):
    """Runs the test once on each instruction set that this CPU has."""
    before = dt.simd.active()
    dt.simd.select(request.param)
    assert dt.simd.active() == request.param
    yield
    dt.simd.select(before)
