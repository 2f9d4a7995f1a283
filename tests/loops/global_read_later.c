// Global temporaries that are read after a longjmp, by a callback, in part, or at exit.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

int a[1000], after_jump, in_callback, in_part, at_exit, seen;
jmp_buf back;

static void jumps(void) {
    for (int i = 0; i < 1000; i++) {
        after_jump = 2 * i;
        a[i] = after_jump;
    }
    longjmp(back, 1);
}

static int compare(const void *x, const void *y) {
    seen = in_callback;
    return *(const int *)x - *(const int *)y;
}

static void report(void) { printf("%d\n", at_exit); }

int main(void) {
    if (!setjmp(back)) jumps();
    printf("%d\n", after_jump);

    for (int i = 0; i < 1000; i++) {
        in_callback = 3 * i;
        a[i] = in_callback;
    }
    qsort(a, 1000, sizeof *a, compare);
    in_callback = 0;
    printf("%d\n", seen);

    for (int i = 0; i < 1000; i++) {
        in_part = 4 * i;
        a[i] = in_part;
    }
    *(char *)&in_part = 1;
    printf("%d\n", in_part);

    atexit(report);
    for (int i = 0; i < 1000; i++) {
        at_exit = 5 * i;
        a[i] = at_exit;
    }
    exit(0);
}
