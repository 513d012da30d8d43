HARNESS_OPTIONAL([MPFR], [mpfr >= 4.2], [the operator library and its suites])
AC_CHECK_HEADER([dlpack/dlpack.h], [have_dlpack=yes], [left_out="$left_out
  the operator library and its suites (needs dlpack/dlpack.h)"])
AC_CHECK_TOOL([OBJCOPY], [objcopy], [objcopy])
AS_IF([test "$have_CRITERION$have_MPFR$have_dlpack" = yesyesyes], [have_opinfo=yes
  AC_DEFINE([HAVE_OPINFO], [1], [Define if the operator library is built.])])
AM_CONDITIONAL([HAVE_OPINFO], [test "$have_opinfo" = yes])
AC_CONFIG_FILES([harness/opinfo/harness-opinfo.pc])

AC_ARG_WITH([pytorch],
  [AS_HELP_STRING([--without-pytorch], [leave out the PyTorch back end and its catalogue])])
