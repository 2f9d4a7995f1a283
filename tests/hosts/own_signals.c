/* Handles, or waits for, every signal. None should come. */
#include <signal.h>
#include <stdio.h>
#include <time.h>

unsigned work(void);

static volatile sig_atomic_t received = -1;

static void handle(int number) { received = number; }

int main(int argc, char **argv)
{
    sigset_t all;
    sigfillset(&all);
    work();
    if (argc > 1 && argv[1][0] == 'h') {
        for (int number = 1; number < 32; number++)
            signal(number, handle);
        work();
    } else {
        sigprocmask(SIG_BLOCK, &all, NULL);
        work();
        received = sigtimedwait(&all, NULL, &(struct timespec){0, 0});
    }
    printf("%d\n", received);
}
