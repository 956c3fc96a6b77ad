AC_PREREQ([2.69])
AC_INIT([slurm-ci], [0.1.0])
AC_CONFIG_SRCDIR([src/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.13 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

# Programs
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_SYS_LARGEFILE
PKG_PROG_PKG_CONFIG
AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])

# Libraries, at the versions of RHEL 8
PKG_CHECK_MODULES([DEPS], [jansson >= 2.11 libarchive >= 3.3 libcurl >= 7.61
                           libcrypto >= 1.1.1 yaml-0.1 expat zlib])
SLURM_CI_ICONV
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

# Slurm's library, for the helper
SLURM_CI_LIBSLURM

# Options
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

m4_syscmd([sh build-aux/list-files])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test "$have_libslurm" = yes],
      [watching="libslurm, else squeue"],
      [watching="squeue ($libslurm_problem; see --with-slurm)"])
AS_IF([test "$have_cmocka" = yes], [unit_tests=yes], [unit_tests="no (cmocka is missing)"])
AS_IF([test "$silent" != yes], [cat <<END

$PACKAGE_STRING

  installs under:     $prefix
  compiler:           $CC $CFLAGS $WERROR
  watches jobs with:  $watching
  unit tests:         $unit_tests

END
])
