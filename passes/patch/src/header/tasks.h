/* How many levels of a recursion lie above the running task. */
static __thread int parcc_depth __attribute__((__unused__));
#define PARCC_WANTS_TASKS(levels) (parcc_depth < (levels) && PARCC_THREADS > 1)
