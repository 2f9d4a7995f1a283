/* A stage of a pipeline that takes its items one at a time. They are numbered from 1. */
#include <sched.h>

struct parcc_stage {
    PARCC_WIDE passed;
    char gap[64];
};

#define PARCC_ENTER_STAGE(stage, item) \
    while (__atomic_load_n(&(stage).passed, __ATOMIC_ACQUIRE) != (item) - 1) sched_yield()
#define PARCC_LEAVE_STAGE(stage, item) __atomic_store_n(&(stage).passed, (item), __ATOMIC_RELEASE)
