/* Whether a[a_first] up to a[a_end - 1] share no byte with b[b_first] up to b[b_end - 1]. */
#define PARCC_APART(a, a_first, a_end, b, b_first, b_end) \
    (PARCC_AT(a, a_end) <= PARCC_AT(b, b_first) || PARCC_AT(b, b_end) <= PARCC_AT(a, a_first))
#define PARCC_SAME(a, b) (PARCC_AT(a, 0) == PARCC_AT(b, 0) && sizeof *(a) == sizeof *(b))

/* The address of p[i] as a number, so that p may be null and i out of range. */
#define PARCC_AT(p, i) ((PARCC_WIDE)(__UINTPTR_TYPE__)(p) + (PARCC_WIDE)(i) * (PARCC_WIDE)sizeof *(p))
#define PARCC_WIDE __INT64_TYPE__

#define PARCC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PARCC_MAX(a, b) ((a) > (b) ? (a) : (b))
#define PARCC_FLOOR(a, b) ((a) / (b) - ((PARCC_WIDE)(a) % (b) + 1 <= 0))
