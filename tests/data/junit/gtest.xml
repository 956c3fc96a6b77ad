<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="4" failures="1" disabled="1" errors="0" time="0" timestamp="2026-12-25T13:28:00.415" name="AllTests">
  <testsuite name="Saxpy" tests="4" failures="1" disabled="1" skipped="1" errors="0" time="0" timestamp="2026-12-25T13:28:00.415">
    <testcase name="Adds" file="../saxpy_test.cc" line="3" status="run" result="completed" time="0" timestamp="2026-12-25T13:28:00.415" classname="Saxpy" />
    <testcase name="Scales" file="../saxpy_test.cc" line="8" status="run" result="completed" time="0" timestamp="2026-12-25T13:28:00.415" classname="Saxpy">
      <failure message="../saxpy_test.cc:10&#x0A;Expected equality of these values:&#x0A;  6&#x0A;  2 + 3&#x0A;    Which is: 5" type=""><![CDATA[../saxpy_test.cc:10
Expected equality of these values:
  6
  2 + 3
    Which is: 5]]></failure>
      <failure message="../saxpy_test.cc:11&#x0A;Value of: false&#x0A;  Actual: false&#x0A;Expected: true" type=""><![CDATA[../saxpy_test.cc:11
Value of: false
  Actual: false
Expected: true]]></failure>
    </testcase>
    <testcase name="NeedsTwoGpus" file="../saxpy_test.cc" line="14" status="run" result="skipped" time="0" timestamp="2026-12-25T13:28:00.415" classname="Saxpy">
      <skipped message="../saxpy_test.cc:16&#x0A;one GPU only"><![CDATA[../saxpy_test.cc:16
one GPU only]]></skipped>
    </testcase>
    <testcase name="DISABLED_Old" file="../saxpy_test.cc" line="19" status="notrun" result="suppressed" time="0" timestamp="1970-01-01T00:00:00.000" classname="Saxpy" />
  </testsuite>
</testsuites>
