AC_PREREQ([2.69])
AC_INIT([Arbiter], [0.9.4], [], [arbiter])
AC_CONFIG_SRCDIR([shared/plugin.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Werror
	-Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB

AC_DEFINE([API_VERSION], ["0.9"], [The HTTP API that this release speaks.])

dnl The client links only the first group.
PKG_CHECK_MODULES([COMMON],
	[glib-2.0 >= 2.68 json-c >= 0.15 libcrypto >= 3.0 libcurl >= 7.87 yaml-0.1])
PKG_CHECK_MODULES([SERVER],
	[gmime-3.0 libevent_core libpcre2-8 libseccomp >= 2.5 libssl
	 libxml-2.0 lmdb zlib])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [],
	[AC_MSG_WARN([cmocka was not found; make check needs it])])

dnl Debian 12 ships llhttp as C sources only.
AC_ARG_VAR([LLHTTP_SOURCES], [directory of llhttp.c, if there is no libllhttp])
PKG_CHECK_MODULES([LLHTTP], [libllhttp], [LLHTTP_SOURCES=], [
	: "${LLHTTP_SOURCES:=/usr/share/llhttp}"
	AS_IF([test ! -f "$LLHTTP_SOURCES/llhttp.c"],
		[AC_MSG_ERROR([llhttp was not found; install llhttp-dev])])
	LLHTTP_CFLAGS="-I$LLHTTP_SOURCES -I/usr/share/include/llhttp"])
AM_CONDITIONAL([COMPILE_LLHTTP], [test -n "$LLHTTP_SOURCES"])

dnl Keeps the libraries' headers out of our warnings.
LIBRARY_CFLAGS=`echo " $COMMON_CFLAGS $SERVER_CFLAGS $LLHTTP_CFLAGS" |
	sed 's/ -I/ -isystem /g'`
AC_SUBST([LIBRARY_CFLAGS])

dnl ARBITER_TRY_FLAG(VARIABLE, FLAG) adds FLAG if it builds without a warning.
AC_DEFUN([ARBITER_TRY_FLAG], [
	AC_MSG_CHECKING([for $2])
	saved_CFLAGS=$CFLAGS
	CFLAGS="$CFLAGS -Werror $2"
	AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <string.h>])],
		[AC_MSG_RESULT([yes]); $1="$$1 $2"], [AC_MSG_RESULT([no])])
	CFLAGS=$saved_CFLAGS
	AC_SUBST([$1])])

dnl Fortification needs the optimiser, hides calls from the sanitizers, and
dnl must not clash with a level that a packager has chosen.
AS_CASE(["$CPPFLAGS $CFLAGS"], [*FORTIFY_SOURCE*|*-fsanitize=*|*-O0*], [],
	[*-O*],
	[ARBITER_TRY_FLAG([HARDEN_CFLAGS], [-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3])])
ARBITER_TRY_FLAG([HARDEN_CFLAGS], [-fPIE])
ARBITER_TRY_FLAG([HARDEN_CFLAGS], [-fno-plt])
ARBITER_TRY_FLAG([HARDEN_CFLAGS], [-fstack-protector-strong])
ARBITER_TRY_FLAG([HARDEN_CFLAGS], [-fstack-clash-protection])
ARBITER_TRY_FLAG([HARDEN_CFLAGS], [-fcf-protection])
ARBITER_TRY_FLAG([HARDEN_LDFLAGS], [-fPIE -pie])
ARBITER_TRY_FLAG([HARDEN_LDFLAGS], [-z relro -z now -z noexecstack])

AC_ARG_ENABLE([werror],
	[AS_HELP_STRING([--enable-werror], [make compiler warnings fatal])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
