/* How many calls the running one's level of a recursion has. Enough of them keep all threads busy. */
static __thread int parcc_width __attribute__((__unused__)) = 1;
#define PARCC_WANTS_TASKS (PARCC_THREADS > 1 && parcc_width < 64 * PARCC_THREADS)
