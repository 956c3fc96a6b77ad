<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="(empty)"
	tests="11"
	failures="4"
	disabled="1"
	skipped="5"
	hostname=""
	time="0"
	timestamp="2026-12-25T13:27:58"
	>
	<testcase name="passes" classname="passes" time="0.00220369" status="run">
		<system-out></system-out>
	</testcase>
	<testcase name="fails" classname="fails" time="0.00186912" status="fail">
		<failure message=""/>
		<system-out>max error 0.5 &lt; 1 &amp; more
</system-out>
	</testcase>
	<testcase name="skips" classname="skips" time="0.00172613" status="notrun">
		<skipped message="SKIP_RETURN_CODE=77"/>
		<system-out></system-out>
	</testcase>
	<testcase name="skips_re" classname="skips_re" time="0.00189876" status="notrun">
		<skipped message="SKIP_REGULAR_EXPRESSION_MATCHED"/>
		<system-out>no gpu
</system-out>
	</testcase>
	<testcase name="disabled" classname="disabled" time="0" status="disabled">
		<system-out>Disabled</system-out>
	</testcase>
	<testcase name="missing" classname="missing" time="0" status="notrun">
		<skipped message="Unable to find executable"/>
		<system-out>Unable to find executable: ./not-built</system-out>
	</testcase>
	<testcase name="hangs" classname="hangs" time="0.104304" status="fail">
		<failure message=""/>
		<system-out></system-out>
	</testcase>
	<testcase name="crashes" classname="crashes" time="0.00288532" status="fail">
		<failure message=""/>
		<system-out>[NON-XML-CHAR-0x1B][31mred[NON-XML-CHAR-0x1B][0m [NON-UTF-8-BYTE-0xFF] [NON-XML-CHAR-0x1]
</system-out>
	</testcase>
	<testcase name="needs_file" classname="needs_file" time="0" status="notrun">
		<skipped message="Required Files Missing"/>
		<system-out>Unable to find required file: absent</system-out>
	</testcase>
	<testcase name="setup" classname="setup" time="0.00442742" status="fail">
		<failure message=""/>
		<system-out></system-out>
	</testcase>
	<testcase name="after_setup" classname="after_setup" time="0" status="notrun">
		<skipped message="Fixture dependency failed"/>
		<system-out>Failed test dependencies: setup</system-out>
	</testcase>
</testsuite>
