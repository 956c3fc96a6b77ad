# SLURM_CI_LIBSLURM
#
# Looks for libslurm, which has no pkg-config file: under --with-slurm=DIR, else beside the sbatch
# on PATH, else where the compiler looks. Sets have_libslurm, and libslurm_problem if that is "no".

AC_DEFUN([SLURM_CI_LIBSLURM], [
AC_ARG_WITH([slurm],
    [AS_HELP_STRING([--with-slurm=DIR],
        [Slurm's prefix, with include/slurm/slurm.h; "no" to use the Slurm commands alone])],
    [], [with_slurm=check])

slurm_prefix=
AS_CASE([$with_slurm],
    [no], [],
    [yes | check], [
        AC_PATH_PROG([SBATCH], [sbatch])
        AS_IF([test -n "$SBATCH"], [
            slurm_prefix=`readlink -f "$SBATCH" | sed 's,/[[^/]]*/[[^/]]*$,,'`
            test -f "$slurm_prefix/include/slurm/slurm.h" || slurm_prefix=])],
    [/*], [
        slurm_prefix=${with_slurm%/}
        test -f "$slurm_prefix/include/slurm/slurm.h" ||
            AC_MSG_ERROR([there is no $slurm_prefix/include/slurm/slurm.h])],
    [AC_MSG_ERROR([--with-slurm needs an absolute path, not '$with_slurm'])])

SLURM_CPPFLAGS=
SLURM_LIBS=-lslurm
AS_IF([test -n "$slurm_prefix" && test "$slurm_prefix" != /usr], [
    SLURM_CPPFLAGS="-I$slurm_prefix/include"
    for slurm_lib in "$slurm_prefix/lib64" "$slurm_prefix/lib" "$slurm_prefix"/lib/*-linux-*; do
        if test -f "$slurm_lib/libslurm.so"; then
            SLURM_LIBS="-L$slurm_lib -Wl,-rpath,$slurm_lib -lslurm"
            break
        fi
    done])

have_libslurm=no
libslurm_problem="libslurm was not wanted"
AS_IF([test "$with_slurm" != no], [
    saved_CPPFLAGS=$CPPFLAGS saved_LIBS=$LIBS
    CPPFLAGS="$SLURM_CPPFLAGS $CPPFLAGS"
    AC_CHECK_HEADER([slurm/slurm.h], [
        AC_CHECK_MEMBERS([slurm_job_info_t.failed_node], [], [], [[#include <slurm/slurm.h>]])
        LIBS="$SLURM_LIBS $LIBS"
        libslurm_problem="cannot link libslurm of Slurm 21.08 or later"
        AC_CHECK_FUNC([slurm_init],
            [AC_CHECK_FUNCS([slurm_job_state_reason_string slurm_job_reason_string],
                [have_libslurm=yes; break])])],
        [libslurm_problem="slurm/slurm.h is missing"])
    CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS
    AS_IF([test "$have_libslurm" = no && test "$with_slurm" != check],
        [AC_MSG_ERROR([--with-slurm was given, but: $libslurm_problem])])])

AS_IF([test "$have_libslurm" = yes],
    [AC_DEFINE([HAVE_LIBSLURM], [1], [Whether the libslurm helper is built.])])
AM_CONDITIONAL([HAVE_LIBSLURM], [test "$have_libslurm" = yes])
AC_SUBST([SLURM_CPPFLAGS])
AC_SUBST([SLURM_LIBS])
])
