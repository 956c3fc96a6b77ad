<?xml version="1.0" encoding="UTF-8"?>
<testsuites timestamp="2026-12-26T08:04:03.069" time="0.03" tests="6" skipped="3" failures="1" errors="0">
<testsuite name="test/kernels_test.jl" timestamp="2026-12-26T08:04:03.069" time="0.03" tests="6" skipped="3" failures="1" errors="0">
	<testcase name="adds" timestamp="2026-12-26T08:04:03.069" time="0.011" tests="2" skipped="1" failures="0" errors="0">
		<properties>
		<property name="dd_tags[test.id]" value="0x925f98ee28e7e2bb"></property>
		<property name="dd_tags[perf.bytes]" value="271848"></property>
		<property name="dd_tags[perf.allocs]" value="5311"></property>
		<property name="dd_tags[perf.gctime]" value="0.0"></property>
		<property name="dd_tags[perf.compile_time]" value="0.0"></property>
		<property name="dd_tags[perf.recompile_time]" value="0.0"></property>
		<property name="dd_tags[perf.eval_time]" value="0.005724196"></property>
		</properties>
	</testcase>
	<testcase name="needs a device" timestamp="2026-12-26T08:04:03.12" time="0.0" tests="1" skipped="1" failures="0" errors="0">
		<properties>
		<property name="dd_tags[test.id]" value="0xbe81cc006ac813b9"></property>
		<property name="dd_tags[perf.bytes]" value="0"></property>
		<property name="dd_tags[perf.allocs]" value="0"></property>
		<property name="dd_tags[perf.gctime]" value="0.0"></property>
		<property name="dd_tags[perf.compile_time]" value="0.0"></property>
		<property name="dd_tags[perf.recompile_time]" value="0.0"></property>
		<property name="dd_tags[perf.eval_time]" value="0.0"></property>
		</properties>
	</testcase>
	<testcase name="known" timestamp="2026-12-26T08:04:03.123" time="0.003" tests="1" skipped="1" failures="0" errors="0">
		<properties>
		<property name="dd_tags[test.id]" value="0xb0dd8d7a206aaf2c"></property>
		<property name="dd_tags[perf.bytes]" value="96720"></property>
		<property name="dd_tags[perf.allocs]" value="1601"></property>
		<property name="dd_tags[perf.gctime]" value="0.0"></property>
		<property name="dd_tags[perf.compile_time]" value="0.0"></property>
		<property name="dd_tags[perf.recompile_time]" value="0.0"></property>
		<property name="dd_tags[perf.eval_time]" value="0.002425152"></property>
		</properties>
	</testcase>
	<testcase name="again" timestamp="2026-12-26T08:04:03.135" time="0.005" tests="1" skipped="0" failures="1" errors="0">
		<properties>
		<property name="dd_tags[test.id]" value="0x7fa767b776fce3e2"></property>
		<property name="dd_tags[perf.bytes]" value="103168"></property>
		<property name="dd_tags[perf.allocs]" value="1796"></property>
		<property name="dd_tags[perf.gctime]" value="0.0"></property>
		<property name="dd_tags[perf.compile_time]" value="0.0"></property>
		<property name="dd_tags[perf.recompile_time]" value="0.0"></property>
		<property name="dd_tags[perf.eval_time]" value="0.004758226"></property>
		</properties>
		<error message="Test failed at test/kernels_test.jl:17">Error in testset "again" on worker 11005:
Test Failed at /tmp/kernels/test/kernels_test.jl:17
  Expression: once

No Captured Logs for test item "again" at test/kernels_test.jl:14 on worker 11005
		</error>
	</testcase>
	<testcase name="again" timestamp="2026-12-26T08:04:03.163" time="0.011" tests="1" skipped="0" failures="0" errors="0">
		<properties>
		<property name="dd_tags[test.id]" value="0x7fa767b776fce3e2"></property>
		<property name="dd_tags[perf.bytes]" value="101504"></property>
		<property name="dd_tags[perf.allocs]" value="1763"></property>
		<property name="dd_tags[perf.gctime]" value="0.0"></property>
		<property name="dd_tags[perf.compile_time]" value="0.0"></property>
		<property name="dd_tags[perf.recompile_time]" value="0.0"></property>
		<property name="dd_tags[perf.eval_time]" value="0.011010465"></property>
		</properties>
	</testcase>
</testsuite>
</testsuites>