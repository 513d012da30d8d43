HARNESS_OPTIONAL([MPFR], [mpfr >= 4.2], [the operator library and its suites])
AC_CHECK_HEADER([dlpack/dlpack.h], [have_dlpack=yes], [left_out="$left_out
  the operator library and its suites (needs dlpack/dlpack.h)"])
AC_CHECK_TOOL([OBJCOPY], [objcopy], [objcopy])
AS_IF([test "$have_CRITERION$have_MPFR$have_dlpack" = yesyesyes], [have_opinfo=yes
  AC_DEFINE([HAVE_OPINFO], [1], [Define if the operator library is built.])])
AM_CONDITIONAL([HAVE_OPINFO], [test "$have_opinfo" = yes])
AC_CONFIG_FILES([harness/opinfo/harness-opinfo.pc])

HARNESS_OPTIONAL([SLEEF], [sleef], [the catalogue of SLEEF's operators])
AC_CHECK_DECL([__x86_64__], [has_sse=yes])
AM_CONDITIONAL([HAVE_SLEEF_CATALOGUE], [test "$have_opinfo$have_SLEEF$has_sse" = yesyesyes])

AC_ARG_WITH([pytorch],
  [AS_HELP_STRING([--without-pytorch], [leave out the PyTorch back end and its catalogue])])
AC_ARG_VAR([PYTHON], [the Python whose PyTorch the operator library embeds])
have_pytorch=no
AS_IF([test "$with_pytorch" = no], [why_no_pytorch=--without-pytorch],
  [test "$have_opinfo" != yes], [why_no_pytorch="needs the operator library"],
  [test "$cross_compiling" = yes], [why_no_pytorch="not in a cross build"],
  [AC_MSG_CHECKING([for a Python with PyTorch])
  for python in "${PYTHON:-python3}" "${PYTHON:-/usr/bin/python3}"; do
    AS_IF([embedding=$("$python" "$srcdir/harness/opinfo/pytorch/flags.py" 2>conftest.err)],
      [have_pytorch=yes; break])
    why_no_pytorch="$python: $(tail -n 1 conftest.err)"
  done
  PYTORCH_PYTHON=$(echo "$embedding" | sed -n 1p)
  PYTORCH_CFLAGS=$(echo "$embedding" | sed -n 2p)
  PYTORCH_LIBS=$(echo "$embedding" | sed -n 3p)
  AC_MSG_RESULT([${PYTORCH_PYTHON:-no}])])
AS_IF([test "$have_pytorch" = yes],
  [AC_DEFINE([HAVE_PYTORCH], [1], [Define if the PyTorch back end is built.])],
  [test "$with_pytorch" = yes], [AC_MSG_ERROR([cannot build with PyTorch ($why_no_pytorch)])],
  [left_out="$left_out
  the PyTorch back end and its catalogue ($why_no_pytorch)"])
AM_CONDITIONAL([HAVE_PYTORCH], [test "$have_pytorch" = yes])
AC_SUBST([PYTORCH_PYTHON])
AC_SUBST([PYTORCH_CFLAGS])
AC_SUBST([PYTORCH_LIBS])
AC_CONFIG_FILES([harness/opinfo/pytorch/harness-opinfo-pytorch.pc])
