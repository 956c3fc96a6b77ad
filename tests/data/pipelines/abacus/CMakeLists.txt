cmake_minimum_required(VERSION 3.21)
project(cases NONE)
enable_testing()
add_test(NAME silicon COMMAND sh -c
    "mkdir started 2>/dev/null || exit 0; echo 'PMIX ERROR: UNREACHABLE'; exit 1")
add_test(NAME water COMMAND sh -c "echo 'energy is off by 0.3 eV'; exit 1")
