AC_INIT([example], [1])
AM_INIT_AUTOMAKE([foreign])
LT_INIT
AC_RUN_IFELSE([AC_LANG_PROGRAM()], [], [AC_MSG_ERROR([the probe failed])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
