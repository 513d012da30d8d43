AC_INIT([harness], [0.1.0])
AC_CONFIG_SRCDIR([harness/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_SUBST([ARFLAGS], [cr])
AM_PROG_AR
AC_PROG_RANLIB
AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])
AC_CHECK_FUNC([closefrom], [], [AC_MSG_ERROR([harness needs Linux with glibc 2.34 or later])])

PKG_CHECK_MODULES([RUNNER], [libuv >= 1.43 jansson >= 2.13 libelf libdw libxml-2.0 libxxhash])
AC_CHECK_LIB([unistring], [u8_mbtoucr], [RUNNER_LIBS="$RUNNER_LIBS -lunistring"],
  [AC_MSG_ERROR([harness needs libunistring and its headers])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNINGS="-Wall -Wextra -Wno-missing-field-initializers -Wshadow -Wformat=2 -Wno-format-nonliteral"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers], [build the runner and its unit tests with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
  [SANITIZERS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZERS])

# HARNESS_OPTIONAL(NAME, PKG-CONFIG-MODULES, WHAT-IS-LEFT-OUT)
AC_DEFUN([HARNESS_OPTIONAL], [
  PKG_CHECK_MODULES([$1], [$2], [have_$1=yes], [have_$1=no
    left_out="$left_out
  $3 (needs $2)"])
  AM_CONDITIONAL([HAVE_$1], [test "$have_$1" = yes])
  AS_IF([test "$have_$1" = yes], [AC_DEFINE([HAVE_$1], [1], [Define if $2 is installed.])])])

HARNESS_OPTIONAL([CRITERION], [criterion], [forking Criterion suites, and this project's tests])
HARNESS_OPTIONAL([GTEST], [gmock], [the tests and examples for GoogleTest])

AC_ARG_ENABLE([extended-tests],
  [AS_HELP_STRING([--disable-extended-tests],
    [leave out the end-to-end tests that are slow or need more than ci/packages/quickstart.txt])],
  [], [enable_extended_tests=yes])
AM_CONDITIONAL([EXTENDED_TESTS], [test "$enable_extended_tests" = yes])
AS_IF([test "$enable_extended_tests" = yes], [
  AC_DEFINE([EXTENDED_TESTS], [1], [Define to build all the end-to-end tests.])
  HARNESS_OPTIONAL([CATCH2], [catch2], [the tests for Catch2])
  HARNESS_OPTIONAL([CMOCKA], [cmocka], [the tests for cmocka])
  HARNESS_OPTIONAL([CHECK], [check], [the tests for Check])
  HARNESS_OPTIONAL([GLIB], [glib-2.0], [the tests for GLib])
  AC_LANG_PUSH([C++])
  AC_CHECK_LIB([boost_unit_test_framework], [main], [have_boost=yes], [left_out="$left_out
  the tests for Boost.Test (needs libboost_unit_test_framework)"])
  AC_CHECK_HEADER([doctest/doctest.h], [have_doctest=yes], [left_out="$left_out
  the tests for doctest (needs doctest/doctest.h)"])
  AC_LANG_POP([C++])], [
  AM_CONDITIONAL([HAVE_CATCH2], [false])
  AM_CONDITIONAL([HAVE_CHECK], [false])
  AM_CONDITIONAL([HAVE_CMOCKA], [false])
  AM_CONDITIONAL([HAVE_GLIB], [false])
  left_out="$left_out
  the end-to-end tests that are slow or need more packages (--disable-extended-tests)"])
AM_CONDITIONAL([HAVE_BOOST], [test "$have_boost" = yes])
AM_CONDITIONAL([HAVE_DOCTEST], [test "$have_doctest" = yes])

# Debian's Catch2 3 is a static library without position-independent code.
AS_IF([test "$have_CATCH2" = yes], [
  AC_MSG_CHECKING([whether Catch2 can be linked into a shared library])
  AC_LANG_PUSH([C++])
  saved_LIBS=$LIBS
  LIBS="-shared -Wl,--whole-archive $CATCH2_LIBS -Wl,--no-whole-archive"
  AC_LINK_IFELSE([AC_LANG_SOURCE([])], [shared_catch2=yes], [shared_catch2=no
    left_out="$left_out
  the test of Catch2 in a shared library (needs a Catch2 that was built with -fPIC)"])
  LIBS=$saved_LIBS
  AC_LANG_POP([C++])
  AC_MSG_RESULT([$shared_catch2])])
AM_CONDITIONAL([HAVE_SHARED_CATCH2], [test "$shared_catch2" = yes])

m4_include([harness/opinfo/configure.m4])

AC_CONFIG_LINKS([harness.json:harness.json])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test -n "$left_out"], [AC_MSG_NOTICE([left out of this build:$left_out])])
