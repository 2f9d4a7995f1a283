/* Additions that threads note down and then make in the order of the iterations, so that each sum
   rounds as it does on one thread. Threads take turns with `chunk` iterations each. */
enum parcc_kind { PARCC_END_OF_TURN, PARCC_FLOAT = 16 + 4, PARCC_DOUBLE = 16 + 8 };

struct parcc_addition {
    void *target;
    union { double real; __UINT64_TYPE__ integer; } amount;
    short kind;
};

/* A ring, whose size is a power of two. */
struct parcc_log {
    struct parcc_addition *ring;
    unsigned size, oldest, next, chunk, begun;
    struct parcc_turn turn;
};

#define PARCC_IS_REAL(x) (__builtin_classify_type(x) == __builtin_classify_type(0.0))
#define PARCC_ADD_LATER(log, x, sign, value) do { \
        __typeof__((x) + (value)) parcc_amount = (value); \
        struct parcc_addition *parcc_new = parcc_note(&(log), &(x), 16 * PARCC_IS_REAL(x) + sizeof(x)); \
        (void)sizeof(char[sizeof parcc_amount <= 8 && PARCC_IS_REAL(x) == PARCC_IS_REAL(parcc_amount) ? 1 : -1]); \
        if (PARCC_IS_REAL(x)) \
            parcc_new->amount.real = __builtin_isnan((double)parcc_amount) ? (double)parcc_amount : sign(double)parcc_amount; \
        else \
            parcc_new->amount.integer = 0 sign (__UINT64_TYPE__)parcc_amount; \
    } while (0)
#define PARCC_ADD_AS(type, it) do { \
        type parcc_sum; \
        __builtin_memcpy(&parcc_sum, (it)->target, sizeof parcc_sum); \
        parcc_sum = (type)(parcc_sum + (it)->amount.integer); \
        __builtin_memcpy((it)->target, &parcc_sum, sizeof parcc_sum); \
    } while (0)

static __inline__ struct parcc_log parcc_open_log(unsigned *turn, unsigned chunk, unsigned size)
{
    struct parcc_log log;
    log.ring = (struct parcc_addition *)__builtin_malloc(size * sizeof *log.ring);
    if (!log.ring)
        __builtin_abort();
    log.size = size, log.chunk = chunk, log.oldest = log.next = log.begun = 0;
    log.turn = parcc_first_turn(turn);
    return log;
}

/* Waits for the thread's turn, and makes the additions of that turn so far. */
static __attribute__((__noinline__, __unused__)) void parcc_take_turn(struct parcc_log *log)
{
    const struct parcc_addition *ring = log->ring;
    unsigned oldest = log->oldest, next = log->next, mask = log->size - 1;
    PARCC_AWAIT_TURN(log->turn);
    while (oldest != next) {
        const struct parcc_addition *it = &ring[oldest++ & mask];
        if (it->kind == PARCC_DOUBLE)
            *(double *)it->target += it->amount.real;
        else if (it->kind == PARCC_FLOAT)
            *(float *)it->target = (float)(*(float *)it->target + it->amount.real);
        else if (it->kind == 8)
            PARCC_ADD_AS(__UINT64_TYPE__, it);
        else if (it->kind == 4)
            PARCC_ADD_AS(__UINT32_TYPE__, it);
        else if (it->kind == 2)
            PARCC_ADD_AS(__UINT16_TYPE__, it);
        else if (it->kind == 1)
            PARCC_ADD_AS(__UINT8_TYPE__, it);
        else {
            PARCC_PASS_TURN(log->turn);
            break;
        }
    }
    log->oldest = oldest;
}

static __inline__ struct parcc_addition *parcc_note(struct parcc_log *log, void *target, __SIZE_TYPE__ kind)
{
    struct parcc_addition *it;
    if (log->next - log->oldest == log->size)
        parcc_take_turn(log);
    it = &log->ring[log->next++ & (log->size - 1)];
    it->target = target, it->kind = (short)kind;
    return it;
}

static __inline__ void parcc_begin_iteration(struct parcc_log *log)
{
    if (log->begun++ == log->chunk) {
        parcc_note(log, log, PARCC_END_OF_TURN);
        log->begun = 1;
    }
    if (log->begun % 8 == 1 && log->oldest != log->next && PARCC_HAS_TURN(log->turn))
        parcc_take_turn(log);
}

static __inline__ void parcc_finish_turns(struct parcc_log *log)
{
    if (log->begun)
        parcc_note(log, log, PARCC_END_OF_TURN);
    log->begun = 0;
    while (log->oldest != log->next)
        parcc_take_turn(log);
}

/* Finishes the thread's turns if the iterations that are left all go to other threads. */
static __inline__ void parcc_end_iteration(struct parcc_log *log, PARCC_WIDE left)
{
    if (left == 0 || (log->begun == log->chunk && left <= (PARCC_WIDE)log->chunk * (PARCC_TEAM - 1)))
        parcc_finish_turns(log);
}

static __inline__ void parcc_close_log(struct parcc_log *log)
{
    parcc_finish_turns(log);
__builtin_free(log->ring);
}
