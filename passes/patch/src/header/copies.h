/* A thread's own memory in place of p[first] up to p[end - 1], `shift` bytes away from it. */
struct parcc_copy {
    void *block;
    PARCC_WIDE first, end, shift;
};
#define PARCC_COPY(p, first, end, zeroed) parcc_copy_of(PARCC_AT(p, first), (PARCC_WIDE)(first), (PARCC_WIDE)(end), sizeof *(p), zeroed)
#define PARCC_MOVED(p, shift) ((__typeof__(&*(p)))(__UINTPTR_TYPE__)(PARCC_AT(p, 0) + (shift)))
#define PARCC_MOVE(p, shift) ((p) = PARCC_MOVED(p, shift))
#define PARCC_FILL(p, copy) \
    __builtin_memcpy((p) + (copy).first, PARCC_MOVED(p, -(copy).shift) + (copy).first, (__SIZE_TYPE__)((copy).end - (copy).first) * sizeof *(p))
#define PARCC_RELEASE(copy) __builtin_free((copy).block)

/* Adds a thread's sums to the elements that they stand in for, unless it had no copy. */
#define PARCC_ADD_UP(p, first, end, shift) do { \
        PARCC_WIDE parcc_index; \
        for (parcc_index = (first); (shift) != 0 && parcc_index < (PARCC_WIDE)(end); parcc_index++) \
            if ((p)[parcc_index] != 0) \
                PARCC_MOVED(p, -(shift))[parcc_index] += (p)[parcc_index]; \
    } while (0)

/* The copy is aligned as the original is, and shares no cache line with other memory. */
static __inline__ struct parcc_copy parcc_copy_of(PARCC_WIDE start, PARCC_WIDE first, PARCC_WIDE end, __SIZE_TYPE__ unit, int zeroed)
{
    __SIZE_TYPE__ size = (__SIZE_TYPE__)PARCC_MAX(end - first, 0) * unit + 192;
    struct parcc_copy copy;
    copy.first = first, copy.end = end;
    copy.block = zeroed ? __builtin_calloc(size, 1) : __builtin_malloc(size);
    if (!copy.block)
        __builtin_abort();
    copy.shift = ((PARCC_WIDE)(__UINTPTR_TYPE__)copy.block - start + 127) & -64;
    return copy;
}
