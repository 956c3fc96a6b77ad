<?xml version="1.0" encoding="UTF-8"?>
<Site BuildName="(empty)"
	BuildStamp="20261226-0804-Experimental"
	Name="(empty)"
	Generator="ctest-3.20.5"
	CompilerName=""
	CompilerVersion=""
	OSName="Linux"
	Hostname="vm"
	OSRelease="7.3.0-fc-v793"
	OSVersion="#1 SMP PREEMPT_DYNAMIC Tue Jan  1 00:00:00 UTC 1980"
	OSPlatform="x86_64"
	Is64Bits="1"
	VendorString="AuthenticAMD"
	VendorID="Advanced Micro Devices"
	FamilyID="25"
	ModelID="17"
	ProcessorCacheSize="1024"
	NumberOfLogicalCPU="2"
	NumberOfPhysicalCPU="2"
	TotalVirtualMemory="0"
	TotalPhysicalMemory="24102"
	LogicalProcessorsPerPhysical="1"
	ProcessorClockFrequency="2596.15"
	>
	<Testing>
		<StartDateTime>Dec 26 08:04 UTC</StartDateTime>
		<StartTestTime>1798272243</StartTestTime>
		<TestList>
			<Test>./passes</Test>
			<Test>./fails</Test>
			<Test>./skips</Test>
			<Test>./skips_re</Test>
			<Test>./disabled</Test>
			<Test>./missing</Test>
			<Test>./hangs</Test>
			<Test>./crashes</Test>
			<Test>./needs_file</Test>
			<Test>./setup</Test>
			<Test>./after_setup</Test>
			<Test>./talks</Test>
		</TestList>
		<Test Status="passed">
			<Name>passes</Name>
			<Path>.</Path>
			<FullName>./passes</FullName>
			<FullCommandLine>/usr/bin/true</FullCommandLine>
			<Results>
				<NamedMeasurement type="numeric/double" name="Execution Time">
					<Value>0.00783062</Value>
				</NamedMeasurement>
				<NamedMeasurement type="numeric/double" name="Processors">
					<Value>1</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Completion Status">
					<Value>Completed</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Command Line">
					<Value>/usr/bin/true</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Environment">
					<Value>#CTEST_RESOURCE_GROUP_COUNT=</Value>
				</NamedMeasurement>
				<Measurement>
					<Value></Value>
				</Measurement>
			</Results>
		</Test>
		<Test Status="failed">
			<Name>fails</Name>
			<Path>.</Path>
			<FullName>./fails</FullName>
			<FullCommandLine>/usr/bin/sh "-c" "echo 'max error 0.5 &lt; 1 &amp; more'; exit 3"</FullCommandLine>
			<Results>
				<NamedMeasurement type="text/string" name="Exit Code">
					<Value>Failed</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Exit Value">
					<Value>3</Value>
				</NamedMeasurement>
				<NamedMeasurement type="numeric/double" name="Execution Time">
					<Value>0.00369147</Value>
				</NamedMeasurement>
				<NamedMeasurement type="numeric/double" name="Processors">
					<Value>1</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Completion Status">
					<Value>Completed</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Command Line">
					<Value>/usr/bin/sh "-c" "echo 'max error 0.5 &lt; 1 &amp; more'; exit 3"</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Environment">
					<Value>#CTEST_RESOURCE_GROUP_COUNT=</Value>
				</NamedMeasurement>
				<Measurement>
					<Value>max error 0.5 &lt; 1 &amp; more
</Value>
				</Measurement>
			</Results>
		</Test>
		<Test Status="notrun">
			<Name>skips</Name>
			<Path>.</Path>
			<FullName>./skips</FullName>
			<FullCommandLine>/usr/bin/sh "-c" "exit 77"</FullCommandLine>
			<Results>
				<NamedMeasurement type="numeric/double" name="Processors">
					<Value>1</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Completion Status">
					<Value>SKIP_RETURN_CODE=77</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Command Line">
					<Value>/usr/bin/sh "-c" "exit 77"</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Environment">
					<Value>#CTEST_RESOURCE_GROUP_COUNT=</Value>
				</NamedMeasurement>
				<Measurement>
					<Value></Value>
				</Measurement>
			</Results>
		</Test>
		<Test Status="notrun">
			<Name>skips_re</Name>
			<Path>.</Path>
			<FullName>./skips_re</FullName>
			<FullCommandLine>/usr/bin/echo "no" "gpu"</FullCommandLine>
			<Results>
				<NamedMeasurement type="numeric/double" name="Processors">
					<Value>1</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Completion Status">
					<Value>SKIP_REGULAR_EXPRESSION_MATCHED</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Command Line">
					<Value>/usr/bin/echo "no" "gpu"</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Environment">
					<Value>#CTEST_RESOURCE_GROUP_COUNT=</Value>
				</NamedMeasurement>
				<Measurement>
					<Value>no gpu
</Value>
				</Measurement>
			</Results>
		</Test>
		<Test Status="notrun">
			<Name>disabled</Name>
			<Path>.</Path>
			<FullName>./disabled</FullName>
			<FullCommandLine></FullCommandLine>
			<Results>
				<NamedMeasurement type="numeric/double" name="Processors">
					<Value>1</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Completion Status">
					<Value>Disabled</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Command Line">
					<Value></Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Environment">
					<Value></Value>
				</NamedMeasurement>
				<Measurement>
					<Value>Disabled</Value>
				</Measurement>
			</Results>
		</Test>
		<Test Status="notrun">
			<Name>missing</Name>
			<Path>.</Path>
			<FullName>./missing</FullName>
			<FullCommandLine></FullCommandLine>
			<Results>
				<NamedMeasurement type="numeric/double" name="Processors">
					<Value>1</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Completion Status">
					<Value>Unable to find executable</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Command Line">
					<Value></Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Environment">
					<Value></Value>
				</NamedMeasurement>
				<Measurement>
					<Value>Unable to find executable: ./not-built</Value>
				</Measurement>
			</Results>
		</Test>
		<Test Status="failed">
			<Name>hangs</Name>
			<Path>.</Path>
			<FullName>./hangs</FullName>
			<FullCommandLine>/usr/bin/sleep "5"</FullCommandLine>
			<Results>
				<NamedMeasurement type="text/string" name="Exit Code">
					<Value>Timeout</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Exit Value">
					<Value>0</Value>
				</NamedMeasurement>
				<NamedMeasurement type="numeric/double" name="Execution Time">
					<Value>0.108438</Value>
				</NamedMeasurement>
				<NamedMeasurement type="numeric/double" name="Processors">
					<Value>1</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Completion Status">
					<Value>Completed</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Command Line">
					<Value>/usr/bin/sleep "5"</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Environment">
					<Value>#CTEST_RESOURCE_GROUP_COUNT=</Value>
				</NamedMeasurement>
				<Measurement>
					<Value></Value>
				</Measurement>
			</Results>
		</Test>
		<Test Status="failed">
			<Name>crashes</Name>
			<Path>.</Path>
			<FullName>./crashes</FullName>
			<FullCommandLine>/usr/bin/sh "-c" "printf '\033[31mred\033[0m \377 \001\n'; kill -SEGV $$"</FullCommandLine>
			<Results>
				<NamedMeasurement type="text/string" name="Exit Code">
					<Value>SEGFAULT</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Exit Value">
					<Value>0</Value>
				</NamedMeasurement>
				<NamedMeasurement type="numeric/double" name="Execution Time">
					<Value>0.00417482</Value>
				</NamedMeasurement>
				<NamedMeasurement type="numeric/double" name="Processors">
					<Value>1</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Completion Status">
					<Value>Completed</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Command Line">
					<Value>/usr/bin/sh "-c" "printf '\033[31mred\033[0m \377 \001\n'; kill -SEGV $$"</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Environment">
					<Value>#CTEST_RESOURCE_GROUP_COUNT=</Value>
				</NamedMeasurement>
				<Measurement>
					<Value>[NON-XML-CHAR-0x1B][31mred[NON-XML-CHAR-0x1B][0m [NON-UTF-8-BYTE-0xFF] [NON-XML-CHAR-0x1]
</Value>
				</Measurement>
			</Results>
		</Test>
		<Test Status="notrun">
			<Name>needs_file</Name>
			<Path>.</Path>
			<FullName>./needs_file</FullName>
			<FullCommandLine></FullCommandLine>
			<Results>
				<NamedMeasurement type="numeric/double" name="Processors">
					<Value>1</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Completion Status">
					<Value>Required Files Missing</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Command Line">
					<Value></Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Environment">
					<Value></Value>
				</NamedMeasurement>
				<Measurement>
					<Value>Unable to find required file: absent</Value>
				</Measurement>
			</Results>
		</Test>
		<Test Status="failed">
			<Name>setup</Name>
			<Path>.</Path>
			<FullName>./setup</FullName>
			<FullCommandLine>/usr/bin/false</FullCommandLine>
			<Results>
				<NamedMeasurement type="text/string" name="Exit Code">
					<Value>Failed</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Exit Value">
					<Value>1</Value>
				</NamedMeasurement>
				<NamedMeasurement type="numeric/double" name="Execution Time">
					<Value>0.00649215</Value>
				</NamedMeasurement>
				<NamedMeasurement type="numeric/double" name="Processors">
					<Value>1</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Completion Status">
					<Value>Completed</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Command Line">
					<Value>/usr/bin/false</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Environment">
					<Value>#CTEST_RESOURCE_GROUP_COUNT=</Value>
				</NamedMeasurement>
				<Measurement>
					<Value></Value>
				</Measurement>
			</Results>
		</Test>
		<Test Status="notrun">
			<Name>after_setup</Name>
			<Path>.</Path>
			<FullName>./after_setup</FullName>
			<FullCommandLine></FullCommandLine>
			<Results>
				<NamedMeasurement type="numeric/double" name="Processors">
					<Value>1</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Completion Status">
					<Value>Fixture dependency failed</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Command Line">
					<Value></Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Environment">
					<Value></Value>
				</NamedMeasurement>
				<Measurement>
					<Value>Failed test dependencies: setup</Value>
				</Measurement>
			</Results>
		</Test>
		<Test Status="failed">
			<Name>talks</Name>
			<Path>.</Path>
			<FullName>./talks</FullName>
			<FullCommandLine>/usr/bin/sh "-c" "seq 300; echo diverged; false"</FullCommandLine>
			<Results>
				<NamedMeasurement type="text/string" name="Exit Code">
					<Value>Failed</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Exit Value">
					<Value>1</Value>
				</NamedMeasurement>
				<NamedMeasurement type="numeric/double" name="Execution Time">
					<Value>0.00665752</Value>
				</NamedMeasurement>
				<NamedMeasurement type="numeric/double" name="Processors">
					<Value>1</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Completion Status">
					<Value>Completed</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Command Line">
					<Value>/usr/bin/sh "-c" "seq 300; echo diverged; false"</Value>
				</NamedMeasurement>
				<NamedMeasurement type="text/string" name="Environment">
					<Value>#CTEST_RESOURCE_GROUP_COUNT=</Value>
				</NamedMeasurement>
				<Measurement>
					<Value encoding="base64" compression="gzip">eJwd00tSBSAQQ9F5VkMCNLAfLcupA9fvbedd73NPsKKppa3S0dWTh2w58pSXvOWSj3zlpwzFSpSpLGUrpRzlKk9zaFqTj5yaS3NrlubRvJpPa2hZK1p849LaWqV1tK7W0x7a1o721OYHbe3SPtpX+6mGyqqopmqp+L2lOqqrejpDxzrRmTpLZ+vwd47O1Xm6Q9e60Z26S3frli7/9uo+vaFnvehNvaW39Urv6BGja5Bj0GMQZFBkkGTQZBBlUGWQZXD3n427DtflOl2363hdr/PRzwR0ui93NDQRTUWT0XQ0IU1Jk9K09GwI7shpepqgpqhJapqaqKaqyerVYtxR1qQ1bU1cU9fkNX1NYFPYu2m5I7KpbDKbzia0KW1Sm9Ymtqs3wB29TXBT3CQ3zU10U91kN919eizckd60N/FNfZPf9DcARsAQ+PaquEPBMBgHA2EkDIWxMBhGw6/n1/tjgHgEj+ARPIJH8AgewSN4xD1U7vAIHsEjeASP4BE80nvuQf8vmrvedI+6V92z7l33sPEIHsEjs6fPHR7BI3gEj+ARPIJH8AgeWf1GuMMjeASP4BE8gkfwCB7BI7sfE3d4BI/gETyCR/AIHsEjeKT61XGHR/AIHsEjeASP4BE8gkdOP0/u8AgewSN4BI/gETyCR/DI7XfMHR7BI3gEj+ARPIJH8Ageef3g+8UPfXz/fv58fX7oDzNyr0g=</Value>
				</Measurement>
			</Results>
		</Test>
		<EndDateTime>Dec 26 08:04 UTC</EndDateTime>
		<EndTestTime>1798272243</EndTestTime>
		<ElapsedMinutes>0</ElapsedMinutes>
	</Testing>
</Site>
