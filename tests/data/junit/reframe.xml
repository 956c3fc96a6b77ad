<?xml version='1.0' encoding='utf8'?>
<testsuites>
  <testsuite errors="0" failures="1" hostname="vm" id="0" name="ReFrame run 0" package="reframe" tests="4" time="1.7986564636230469" timestamp="2026-12-26T08:03:48">
    <properties/>
    <testcase classname="/tmp/kernels/reframe_checks.py" name="Adds @generic:default+builtin" time="0.858237743377685546875"/>
    <testcase classname="/tmp/kernels/reframe_checks.py" name="Again @generic:default+builtin" time="0.77402400970458984375">
      <failure type="failure" message="sanity">sanity: sanity error: pattern 'ok' not found in 'rfm_job.out'</failure>
    </testcase>
    <testcase classname="/tmp/kernels/reframe_checks.py" name="After @generic:default+builtin" time="0"/>
    <testcase classname="/tmp/kernels/reframe_checks.py" name="Gpu @generic:default+builtin" time="0.058176517486572265625"/>
    <system-out></system-out>
    <system-err></system-err>
  </testsuite>
  <testsuite errors="0" failures="0" hostname="vm" id="1" name="ReFrame run 1" package="reframe" tests="2" time="1.7986564636230469" timestamp="2026-12-26T08:03:48">
    <properties/>
    <testcase classname="/tmp/kernels/reframe_checks.py" name="Again @generic:default+builtin" time="0.765090465545654296875"/>
    <testcase classname="/tmp/kernels/reframe_checks.py" name="After @generic:default+builtin" time="0.5522644519805908203125"/>
    <system-out></system-out>
    <system-err></system-err>
  </testsuite>
</testsuites>
