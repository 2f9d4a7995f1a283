/* The function that the build and host tests expect to find counted and sampled. */
#include <time.h>

static volatile unsigned sink;

/* Uses 40 ms of processor time, which gives samples at any tick rate and on any machine. */
unsigned work(void)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (unsigned i = 0; i < 50000; i++)
            sink = i;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < 40000000);
    return 42;
}
