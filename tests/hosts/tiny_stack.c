/* Works on a stack with no room for a signal frame, above memory that must stay as it is. */
#include <stdio.h>
#include <time.h>
#include <ucontext.h>

unsigned work(void);

static struct {
    char below[65536], stack[1024];
} memory;
static ucontext_t outer, inner;
static unsigned result;

static void run(void) { result = work(); }

int main(void)
{
    struct timespec now;
    int overwritten = 0;
    clock_gettime(CLOCK_MONOTONIC, &now); /* Lazy binding needs a larger stack. */
    getcontext(&inner);
    inner.uc_stack.ss_sp = memory.stack;
    inner.uc_stack.ss_size = sizeof memory.stack;
    inner.uc_link = &outer;
    makecontext(&inner, run, 0);
    swapcontext(&outer, &inner);
    for (unsigned i = 0; i < sizeof memory.below; i++)
        overwritten += memory.below[i] != 0;
    printf("%u %d\n", result, overwritten);
}
