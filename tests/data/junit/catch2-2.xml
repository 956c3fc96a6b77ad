<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="kernels2" errors="0" failures="1" tests="4" hostname="tbd" time="0.000" timestamp="2026-12-26T08:04:06Z">
    <testcase classname="kernels2.global" name="adds" time="0.000" status="run"/>
    <testcase classname="kernels2.global" name="known" time="0.000" status="run">
      <skipped message="TEST_CASE tagged with !mayfail"/>
      <failure message="1 == 2" type="CHECK">
FAILED:
  CHECK( 1 == 2 )
at catch2_test.cc:9
      </failure>
    </testcase>
    <testcase classname="kernels2.global" name="throws" time="0.000" status="run">
      <skipped message="TEST_CASE tagged with !mayfail"/>
      <error type="TEST_CASE">
FAILED:
Unknown exception
at catch2_test.cc:10
      </error>
    </testcase>
    <testcase classname="kernels2.global" name="scales" time="0.000" status="run">
      <failure message="2 * 3 == 5" type="CHECK">
FAILED:
  CHECK( 2 * 3 == 5 )
with expansion:
  6 == 5
at catch2_test.cc:11
      </failure>
    </testcase>
    <system-out/>
    <system-err/>
  </testsuite>
</testsuites>
