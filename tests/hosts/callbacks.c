/* Works in a handler on a signal stack of its own, and in a function that libc calls. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

unsigned work(void);

static char signal_stack[65536];
static volatile unsigned total;

static void handle(int number) { total += work() + number; }

static int compare(const void *left, const void *right) { return work() && left < right; }

int main(void)
{
    int pair[2] = {0, 1};
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    qsort(pair, 2, sizeof *pair, compare);
    printf("%u %d\n", total, pair[0]);
}
