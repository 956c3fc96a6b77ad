/* A line is of the first kind that has a pattern for it, so the particular comes before the
 * general. Labels and the indentation are gone by then.
 *
 * A pattern may match anywhere, unless it starts with ^ or ends with $. In it %s is any text, %d
 * a number, and %a one character that cannot start a number. It needs four plain characters in a
 * row, or one before its $. */
#include "checks/cause_kinds.h"

#define ANY(...) ((const char *const[]){__VA_ARGS__, NULL})

const struct kind kind_of_exception = {RANK_ERROR, .family = FAMILY_PYTHON, .survivable = true};

const struct kind kinds[] = {
    /* Where tests begin and end */
    {.patterns = ANY("^[ RUN      ] %s$"), "$1", ROLE_CASE_BEGINS},
    {.patterns = ANY("^[       OK ] ", "^[  SKIPPED ] "), .role = ROLE_CASE_PASSED},
    {RANK_TEST, ANY("^[  FAILED  ] "), .role = ROLE_CASE_FAILED},
    {.patterns = ANY(" #%d: %s   Passed ", " #%d: %s***Skipped ", " #%d: %s***Not Run (Disabled)"),
     .role = ROLE_TEST_PASSED},
    {RANK_TEST, ANY(" #%d: %s %sSubprocess %s***Exception: "), "test $2 ($4)", ROLE_TEST_FAILED},
    {RANK_TEST, ANY(" #%d: %s %s***%s %d.%d sec$"), "test $2 ($4)", ROLE_TEST_FAILED},
    {RANK_NONE, ANY("^Test command: ")},

    /* Sanitizers. Their summary has the place, and their first line has not. */
    {RANK_SUSPECT, ANY(":%d: runtime error: "), .survivable = true, .sanitizer = true},
    {RANK_NONE, ANY("SUMMARY: UndefinedBehaviorSanitizer: undefined-behavior")},
    {RANK_ERROR, ANY("SUMMARY: %sSanitizer: %s$"), "$1Sanitizer: $2", .sanitizer = true},
    {RANK_SUSPECT, ANY("ERROR: %sSanitizer: %s$", "WARNING: %sSanitizer: %s$"), "$1Sanitizer: $2",
     .sanitizer = true},
    {RANK_ERROR,
     ANY("^========= Invalid ", "^========= Uninitialized ", "^========= Error: ",
         "^========= Barrier error", "^========= Host API memory access error",
         "^========= Malloc/Free error", "^========= Stack overflow"),
     .more = 1, .sanitizer = true},
    {RANK_ERROR, ANY("^========= Program hit ", "^========= Leaked "), .survivable = true,
     .sanitizer = true},
    {RANK_NONE, ANY("^========= ")},

    /* Test frameworks: GoogleTest, Catch2, doctest, Julia's, Rust's, pytest */
    {RANK_ERROR, ANY("^unknown file: Failure$"), "Failure:", .more = 6, .fails_case = true},
    {RANK_ERROR, ANY("^%s:%d: Failure$", "^%s:%d: FAILED:$"), "$1:$2:", .more = 6,
     .fails_case = true},
    {RANK_ERROR, ANY(":%d: ERROR: ", ":%d: FATAL ERROR: ", ": Test Failed at "), .more = 2},
    {RANK_ERROR, ANY("^thread '%s panicked at "), .more = 1},
    {.patterns = ANY("^____%s %s ___"), "$2", ROLE_PLACE, FAMILY_PYTEST},
    {RANK_ERROR, ANY("^E   %s$"), "$1", .family = FAMILY_PYTEST},
    {RANK_SUSPECT, ANY("^FAILED %s.py::")},

    /* Python */
    {.patterns = ANY("^File \"%s\", line %d"), "$1:$2", ROLE_PLACE, FAMILY_PYTHON},
    {.patterns = ANY("^The above exception was the direct cause", "^During handling of the above"),
     .role = ROLE_CHAIN},
    {RANK_ECHO,
     ANY(".ChildFailedError:", "^subprocess.CalledProcessError: ", "^KeyboardInterrupt")},

    /* What build tools and launchers say after an error */
    {RANK_NONE, ANY("] Error %d (ignored)", "srun: error: %s: Exited with exit code",
                    "srun: error: %s: Terminated", "srun: error: %s: Killed", "error: *** STEP ",
                    "forrtl: error (78): ")},
    {RANK_ECHO, ANY("make%s: *** [", "^FAILED: ", "collect2: error: ld returned",
                    ": error: linker command failed", "MPI_ABORT was invoked",
                    "application called MPI_Abort", "^error: could not compile")},

    /* Compilers and linkers */
    {RANK_ERROR,
     ANY(":%d: error: ", ":%d: fatal error: ", ": internal compiler error: ", "(%d): error: ",
         "(%d): error #", "(%d): fatal error: ", "(%d): catastrophic error", "\", line %d: error",
         "\", line %d: catastrophic error", "^nvcc fatal ", "^nvcc error ", "^ptxas fatal ",
         "^ptxas error ", "^ptxas %s; error ", "^nvlink fatal ", "^nvlink error ",
         "^NVFORTRAN-S-%d", "^NVFORTRAN-F-%d", "^NVC++-S-%d", "^NVC++-F-%d",
         ": error: unrecognized command", ": fatal error: Killed signal")},
    {RANK_ERROR, ANY("^ftn-%d ftn: ERROR ", "lld: error: ", "^error[E%d]: "), .more = 1},
    {RANK_ERROR, ANY(": undefined reference to ", ": multiple definition of ", ": cannot find -l",
                     ": relocation truncated to fit", "; recompile with -fPI")},
    {.patterns = ANY("^%s:%d:%d:$", "^%s:%d:%d-%d:$"), "$1:$2", ROLE_PLACE, FAMILY_FORTRAN},
    {RANK_ERROR, ANY("^Error: %s (1)", "^Fatal Error: %s (1)"), .family = FAMILY_FORTRAN},
    {RANK_ERROR, ANY("^CMake Error at %s (%s):$"), "CMake Error at $1:", .more = 4},
    {RANK_ERROR, ANY("^CMake Error in "), .more = 4},
    {RANK_ERROR, ANY("^CMake Error: ", "^configure: error: ", "^ninja: error: ", "make%s: *** No ",
                     ": *** missing separator")},
    {RANK_NONE, ANY("warning: ", "Warning: ", "WARNING", ": note: ")},

    /* Programs that end themselves */
    {.patterns = ANY("^At line %d of file %s (", "^At line %d of file %s$"),
     "$2:$1",
     ROLE_PLACE,
     FAMILY_FORTRAN},
    {RANK_ERROR, ANY("Fortran runtime error: ", "^Error allocating %d bytes"),
     .family = FAMILY_FORTRAN},
    {RANK_ERROR,
     ANY("forrtl: severe (", "forrtl: error (", "^FIO-F-%d", "^ERROR STOP %a",
         "Assertion `%s failed", ": error while loading shared libraries: ",
         ": symbol lookup error: ", "' not found (required by ", "^ERROR: LoadError: ")},
    {RANK_ERROR, ANY("terminate called after throwing"), .more = 1},

    /* GPUs */
    {RANK_ERROR,
     ANY("an illegal memory access was", "an illegal instruction was", "unspecified launch failure",
         "device-side assert triggered", "no kernel image is available",
         "no CUDA-capable device is", "no ROCm-capable device is", "driver version is insufficient",
         "invalid device ordinal", "invalid device function", "invalid configuration argument",
         "too many resources requested for launch", "compiled with an unsupported toolchain",
         "uncorrectable ECC error encountered", "GPUassert: ", "CUDA error: %a", "CUDA Error: %a",
         "CUDA error at ", "CUDA error in ", "HIP error: %a", "cudaErrorInvalid", "hipErrorInvalid",
         "ErrorIllegalAddress", "ErrorMemoryAllocation", "hipErrorOutOfMemory",
         "ErrorLaunchFailure", "ErrorNoBinaryForGpu", "CUDA_ERROR_%s: ", "HSA_STATUS_ERROR",
         "NCCL error", "Memory access fault by GPU",
         "Accelerator Fatal Error: ", "^libgomp: %s error: "),
     .survivable = true},

    /* MPI */
    {RANK_ERROR, ANY("*** An error occurred in MPI_%s$"), "an error occurred in MPI_$1", .more = 3},
    {RANK_ERROR, ANY("Fatal error in PMPI_", "Fatal error in MPI_", "Fatal error in internal_")},
    {RANK_ERROR, ANY("^There are not enough slots available"), .more = 1},

    /* Crashes */
    {RANK_SUSPECT, ANY("double free detected", "double free or corruption", "free(): invalid ",
                       "^malloc(): ", "^corrupted size vs. ", "stack smashing detected",
                       "buffer overflow detected")},
    {RANK_CRASH,
     ANY("Segmentation fault", "Floating point exception", "Illegal instruction", "Bus error",
         "^Program received signal SIG", " exited on signal %d", "Fatal Python error: ")},
    {RANK_ECHO, ANY(": line %d: %s Aborted ", ": line %d: %s Killed ", ": Aborted")},

    /* Anyone's */
    {RANK_COMPLAINT, ANY("^Lmod has detected the following error: "), .more = 1,
     .survivable = true},
    {RANK_COMPLAINT,
     ANY(": command not found", ": %d: %s: not found$", ": No such file or directory",
         ": Permission denied", ": unbound variable", ": syntax error", "No space left on device",
         "Disk quota exceeded", "^error: %a", ": error: %a", "^Error: %a", ": Error: %a",
         "ERROR: %a", "[ERROR] ", "^ERROR STOP", "^fatal: ", "atal error", "Fatal Error", "FATAL",
         "^No tests were found!!!", "^curl: (%d) "),
     .survivable = true},
    {0},
};
