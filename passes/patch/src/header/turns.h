/* Threads that share a counter take turns, in the order of their numbers. */
#include <sched.h>

struct parcc_turn {
    unsigned *now, own;
};

static __inline__ struct parcc_turn parcc_first_turn(unsigned *now)
{
    struct parcc_turn turn;
    turn.now = now, turn.own = (unsigned)PARCC_THREAD;
    return turn;
}

#define PARCC_HAS_TURN(turn) (__atomic_load_n((turn).now, __ATOMIC_ACQUIRE) == (turn).own)
#define PARCC_AWAIT_TURN(turn) while (!PARCC_HAS_TURN(turn)) sched_yield()
#define PARCC_PASS_TURN(turn) \
    (__atomic_store_n((turn).now, (turn).own + 1, __ATOMIC_RELEASE), (turn).own += (unsigned)PARCC_TEAM)
