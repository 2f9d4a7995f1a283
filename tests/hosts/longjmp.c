/* Leaves a loop by longjmp. */
#include <setjmp.h>
#include <stdio.h>

unsigned work(void);

static jmp_buf target;

int main(void)
{
    volatile int rounds = 0;
    if (setjmp(target) == 0)
        while (work())
            if (++rounds == 2)
                longjmp(target, 1);
    printf("%d\n", rounds);
}
