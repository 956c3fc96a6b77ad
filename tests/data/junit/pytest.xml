<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="pytest" errors="1" failures="1" skipped="2" tests="5" time="0.049" timestamp="2026-12-25T13:28:00.652069" hostname="vm"><testcase classname="test_kernels" name="test_adds" time="0.001" /><testcase classname="test_kernels" name="test_scales" time="0.001"><failure message="assert (2 + 3) == 6">def test_scales():
&gt;       assert 2 + 3 == 6
E       assert (2 + 3) == 6

test_kernels.py:9: AssertionError</failure></testcase><testcase classname="test_kernels" name="test_skips" time="0.000"><skipped type="pytest.skip" message="no GPU">/tmp/project/test_kernels.py:12: no GPU</skipped></testcase><testcase classname="test_kernels" name="test_known" time="0.001"><skipped type="pytest.xfail" message="" /></testcase><testcase classname="test_kernels" name="test_setup" time="0.000"><error message="failed on setup with &quot;RuntimeError: no device&quot;">@pytest.fixture
    def device():
&gt;       raise RuntimeError("no device")
E       RuntimeError: no device

test_kernels.py:24: RuntimeError</error></testcase></testsuite></testsuites>