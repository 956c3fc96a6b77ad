import pytest


def test_adds():
    assert 1 + 1 == 2


def test_scales():
    assert 2 + 3 == 6


@pytest.mark.skip(reason="no GPU")
def test_skips():
    pass


@pytest.mark.xfail
def test_known():
    assert False


@pytest.fixture
def device():
    raise RuntimeError("no device")


def test_setup(device):
    pass
