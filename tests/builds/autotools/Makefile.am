lib_LTLIBRARIES = libhot.la
libhot_la_SOURCES = hot.c

bin_PROGRAMS = app
app_SOURCES = main.c
app_LDADD = libhot.la
