/* Mixes work with system calls that any signal would cut short. */
#include <poll.h>
#include <stdio.h>
#include <time.h>

unsigned work(void);

int main(void)
{
    int interrupted = 0;
    work();
    for (int i = 0; i < 200; i++) {
        for (volatile int spin = 0; spin < 200000; spin++) {}
        interrupted += nanosleep(&(struct timespec){0, 100000}, NULL) != 0;
        interrupted += poll(NULL, 0, 1) != 0;
    }
    printf("%d\n", interrupted);
}
