<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="kernels" errors="0" failures="1" skipped="1" tests="5" hostname="tbd" time="0.002" timestamp="2026-12-26T08:03:42Z">
    <properties>
      <property name="random-seed" value="2584770114"/>
    </properties>
    <testcase classname="kernels.global" name="adds" time="0.000" status="run"/>
    <testcase classname="kernels.global" name="known" time="0.000" status="run">
      <skipped message="TEST_CASE tagged with !mayfail"/>
      <failure message="1 == 2" type="CHECK">
FAILED:
  CHECK( 1 == 2 )
at catch2_test.cc:9
      </failure>
    </testcase>
    <testcase classname="kernels.global" name="throws" time="0.000" status="run">
      <skipped message="TEST_CASE tagged with !mayfail"/>
      <error type="TEST_CASE">
FAILED:
Unknown exception
at catch2_test.cc:10
      </error>
    </testcase>
    <testcase classname="kernels.global" name="scales" time="0.000" status="run">
      <failure message="2 * 3 == 5" type="CHECK">
FAILED:
  CHECK( 2 * 3 == 5 )
with expansion:
  6 == 5
at catch2_test.cc:11
      </failure>
    </testcase>
    <testcase classname="kernels.global" name="gpu" time="0.000" status="run">
      <skipped type="SKIP">
SKIPPED
no GPU
at catch2_test.cc:13
      </skipped>
    </testcase>
    <system-out/>
    <system-err/>
  </testsuite>
</testsuites>
