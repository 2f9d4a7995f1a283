/* Whether no two of some pointers lead to nodes that overlap. */
#define PARCC_ARE_DISTINCT(nodes, count) parcc_are_distinct(nodes, count, sizeof **(nodes))

static __inline__ int parcc_are_distinct(const void *nodes, PARCC_WIDE count, __SIZE_TYPE__ size)
{
    struct parcc_claims claims = parcc_open_claims(count);
    const char *node;
    while (count-- > 0) {
        __builtin_memcpy(&node, nodes, sizeof node);
        nodes = (const char *)nodes + sizeof node;
        PARCC_CLAIM(claims, node, 0, size, 1);
    }
    return parcc_are_apart(claims);
}
