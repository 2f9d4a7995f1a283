/* The function that the build and host tests expect to find counted and sampled. */
#include <time.h>

static volatile unsigned sink;

/* Uses at least 40 ms of processor time. It seldom reads the clock: on a busy machine each reading
   can end its time slice, and it would then miss the ticks at which samples are taken. */
unsigned work(void)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (unsigned i = 0; i < 20000000; i++)
            sink = i;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < 40000000);
    return 42;
}
