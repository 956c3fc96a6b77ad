<?xml version='1.0' encoding='utf8'?>
<testsuites>
  <testsuite errors="0" failures="1" hostname="vm" id="0" name="ReFrame run 0" package="reframe" tests="2" time="1.4649291038513184" timestamp="2026-12-26T08:03:52">
    <properties/>
    <testcase classname="/tmp/kernels/reframe_checks.py" name="Adds @generic:default+builtin" time="0.6402719020843505859375"/>
    <testcase classname="/tmp/kernels/reframe_checks.py" name="Again @generic:default+builtin" time="0.484343051910400390625">
      <failure type="failure" message="sanity">sanity: sanity error: pattern 'ok' not found in 'rfm_job.out'</failure>
    </testcase>
    <system-out></system-out>
    <system-err></system-err>
  </testsuite>
  <testsuite errors="0" failures="0" hostname="vm" id="1" name="ReFrame run 1" package="reframe" tests="2" time="1.4649291038513184" timestamp="2026-12-26T08:03:52">
    <properties/>
    <testcase classname="/tmp/kernels/reframe_checks.py" name="Adds @generic:default+builtin" time="0.7378082275390625"/>
    <testcase classname="/tmp/kernels/reframe_checks.py" name="Again @generic:default+builtin" time="0.5967197418212890625"/>
    <system-out></system-out>
    <system-err></system-err>
  </testsuite>
</testsuites>
