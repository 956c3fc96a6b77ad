<?xml version="1.0" encoding="UTF-8"?>
<testsuite tests="5" skipped="1" errors="0" failures="2" id="0" name="kernels" time="0.000663">
<testcase assertions="1" name="adds" time="0.000126">
</testcase>
<testcase assertions="0" name="gpu" time="0">
<skipped/>
<system-out><![CDATA[Test case disabled because of the following chain of decision:
- disabled test unit: 'gpu'
- reason: 'precondition failed']]></system-out>
</testcase>
<testcase assertions="1" name="known" time="0.000104">
<failure message="failure" type="assertion error"><![CDATA[
ASSERTION FAILURE:
- file   : boost_test.cc
- line   : 12
- message: check 1 == 2 has failed [1 != 2]

]]></failure></testcase>
<testcase assertions="2" name="worse" time="8.8e-05">
<failure message="failure" type="assertion error"><![CDATA[
ASSERTION FAILURE:
- file   : boost_test.cc
- line   : 13
- message: check 1 == 2 has failed [1 != 2]

]]></failure><failure message="failure" type="assertion error"><![CDATA[
ASSERTION FAILURE:
- file   : boost_test.cc
- line   : 13
- message: check 1 == 3 has failed [1 != 3]

]]></failure><system-err><![CDATA[Failures detected in:
- test case: worse
- file: boost_test.cc
- line: 13
]]></system-err>
</testcase>
<testcase assertions="1" name="scales" time="8.2e-05">
<failure message="failure" type="assertion error"><![CDATA[
ASSERTION FAILURE:
- file   : boost_test.cc
- line   : 14
- message: check 2 * 3 == 5 has failed [2 * 3 != 5]

]]></failure><system-err><![CDATA[Failures detected in:
- test case: scales
- file: boost_test.cc
- line: 14
]]></system-err>
</testcase>
<testcase assertions="1" name="device-setup-teardown" time="8.3e-05">
<failure message="failure" type="assertion error"><![CDATA[
ASSERTION FAILURE:
- file   : boost_test.cc
- line   : 8
- message: check 0 == 1 has failed [0 != 1]

]]></failure><system-err><![CDATA[Failures detected in:
- test suite: device
]]></system-err>
</testcase>
<testcase assertions="1" classname="device" name="copies" time="8e-05">
</testcase>
</testsuite>