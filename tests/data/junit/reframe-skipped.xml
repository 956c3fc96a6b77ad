<?xml version='1.0' encoding='utf8'?>
<testsuites>
  <testsuite errors="0" failures="0" hostname="vm" id="0" name="ReFrame run 0" package="reframe" tests="1" time="0.16745853424072266" timestamp="2026-12-26T08:03:56">
    <properties/>
    <testcase classname="/tmp/kernels/reframe_checks.py" name="Gpu @generic:default+builtin" time="0.1235239505767822265625"/>
    <system-out></system-out>
    <system-err></system-err>
  </testsuite>
</testsuites>
