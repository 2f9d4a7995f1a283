#ifndef LAG_H
#define LAG_H

#ifdef CHAINED
#define BEFORE(a, i) a[i - 1]
#else
#define BEFORE(a, i) 1
#endif

static inline void add(unsigned *to, const unsigned *from, int n) {
    for (int i = 0; i < n; i++) // guarded
        to[i] += from[i];
}

#endif
