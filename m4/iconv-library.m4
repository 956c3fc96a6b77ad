# SLURM_CI_ICONV: adds -liconv to DEPS_LIBS where it is needed. glibc has iconv, but a prefix of
# Spack or conda may bring GNU libiconv, whose header then hides glibc's and renames the functions.
AC_DEFUN([SLURM_CI_ICONV], [
  AC_MSG_CHECKING([whether iconv needs -liconv])
  iconv_saved_cppflags=$CPPFLAGS
  CPPFLAGS="$DEPS_CFLAGS $CPPFLAGS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <iconv.h>]], [[return !iconv_open("", "");]])],
                 [AC_MSG_RESULT([no])],
                 [AC_MSG_RESULT([yes])
                  DEPS_LIBS="$DEPS_LIBS -liconv"])
  CPPFLAGS=$iconv_saved_cppflags
])
