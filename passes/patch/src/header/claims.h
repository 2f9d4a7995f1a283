/* The ranges that iterations will touch, to be checked before the loop starts. */
#include <stdlib.h>

struct parcc_claim {
    PARCC_WIDE start, end;
    int is_write;
};

struct parcc_claims {
    struct parcc_claim *all;
    size_t count;
};

#define PARCC_CLAIM(claims, p, first, end, is_write) \
    parcc_add_claim(&(claims), PARCC_AT(p, first), PARCC_AT(p, end), is_write)

static __inline__ struct parcc_claims parcc_open_claims(PARCC_WIDE most)
{
    struct parcc_claims claims;
    claims.all = (struct parcc_claim *)malloc((size_t)(most + 1) * sizeof *claims.all);
    claims.count = 0;
    return claims;
}

static __inline__ void parcc_add_claim(struct parcc_claims *claims, PARCC_WIDE start, PARCC_WIDE end, int is_write)
{
    if (claims->all && start < end) {
        struct parcc_claim *it = &claims->all[claims->count++];
        it->start = start, it->end = end, it->is_write = is_write;
    }
}

static __inline__ int parcc_by_start(const void *a, const void *b)
{
    PARCC_WIDE lead = ((const struct parcc_claim *)a)->start - ((const struct parcc_claim *)b)->start;
    return (lead > 0) - (lead < 0);
}

/* For writes of one size on one grid, a bit for each cell is quicker than sorting. -1 for others. */
static __inline__ int parcc_are_cells_apart(const struct parcc_claim *all, size_t count, PARCC_WIDE low, PARCC_WIDE high)
{
    PARCC_WIDE size = all[0].end - all[0].start, cells = (high - low) / size + 1;
    unsigned char *taken = cells / 256 <= (PARCC_WIDE)count ? (unsigned char *)calloc((size_t)cells / 8 + 1, 1) : NULL;
    int are_apart = taken ? 1 : -1;
    for (; are_apart == 1 && count > 0; all++, count--) {
        PARCC_WIDE cell = (all->start - low) / size;
        if (!all->is_write || all->start != low + cell * size || all->end != all->start + size)
            are_apart = -1;
        else if (taken[cell / 8] >> cell % 8 & 1)
            are_apart = 0;
        else
            taken[cell / 8] |= (unsigned char)(1 << cell % 8);
    }
    free(taken);
    return are_apart;
}

/* Whether no range that is written overlaps another. Frees the claims. */
static __inline__ int parcc_are_apart(struct parcc_claims claims)
{
    PARCC_WIDE low = __INT64_MAX__, high = -__INT64_MAX__, written = high, touched = high;
    int is_sorted = 1, are_apart = claims.all ? -1 : 0;
    size_t i;
    for (i = 0; i < claims.count; i++) {
        is_sorted &= claims.all[i].start >= high;
        low = PARCC_MIN(low, claims.all[i].start), high = PARCC_MAX(high, claims.all[i].start);
    }
    if (!is_sorted && (are_apart = parcc_are_cells_apart(claims.all, claims.count, low, high)) < 0)
        qsort(claims.all, claims.count, sizeof *claims.all, parcc_by_start);
    for (i = 0; are_apart < 0 && i < claims.count; i++) {
        const struct parcc_claim *it = &claims.all[i];
        if (it->start < (it->is_write ? touched : written))
            are_apart = 0;
        touched = PARCC_MAX(touched, it->end);
        written = it->is_write ? it->end : written;
    }
    free(claims.all);
    return are_apart != 0;
}
