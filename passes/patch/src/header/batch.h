/* The variables of some iterations, held until it is the thread's turn to finish those. */
struct parcc_batch {
    struct parcc_turn turn;
    unsigned size, count, held, recalled;
    union { long double widest; char bytes[1 << 14]; } values;
};

#define PARCC_HOLD(batch, x) PARCC_HOLD_AS(batch, __typeof__(x), x)
#define PARCC_HOLD_REFERENCE(batch, x) PARCC_HOLD_AS(batch, const void *, __builtin_addressof(x))
#define PARCC_HOLD_AS(batch, type, x) do { \
        type parcc_value = (x); \
        __builtin_memcpy((batch).values.bytes + (batch).held, &parcc_value, sizeof parcc_value); \
        (batch).held += PARCC_ROOM(parcc_value); \
        (void)sizeof(char[sizeof parcc_value <= 64 ? 1 : -1]); \
    } while (0)
#define PARCC_RECALL(batch, x) \
    typedef __typeof__(x) __attribute__((__may_alias__)) parcc_##x; parcc_##x x = PARCC_NEXT(batch, parcc_##x)
#define PARCC_RECALL_REFERENCE(batch, x) \
    typedef __typeof__(x) *__attribute__((__may_alias__)) parcc_##x; __typeof__(*parcc_##x()) &x = *PARCC_NEXT(batch, parcc_##x)
#define PARCC_NEXT(batch, type) \
    (*(type *)(void *)((batch).values.bytes + ((batch).recalled += PARCC_ROOM(type)) - PARCC_ROOM(type)))
#define PARCC_ROOM(x) ((unsigned)(sizeof(x) + 15) / 16 * 16)

/* A thread that is alone holds nothing back. */
static __inline__ void parcc_open_batch(struct parcc_batch *batch, unsigned *turn, unsigned size)
{
    batch->size = PARCC_TEAM > 1 ? size : 1;
    batch->turn = parcc_first_turn(turn);
    batch->count = batch->held = batch->recalled = 0;
}

/* Waits for the turn, gives it up after the last iteration, and says whether one is left. */
static __inline__ int parcc_has_more(struct parcc_batch *batch)
{
    PARCC_AWAIT_TURN(batch->turn);
    if (batch->count-- > 0)
        return 1;
    PARCC_PASS_TURN(batch->turn);
    batch->count = batch->held = batch->recalled = 0;
    return 0;
}
