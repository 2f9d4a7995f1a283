// An `assert` before the loop proves nothing, as a release build has none.
// rebuild: -DNDEBUG
#include <assert.h>
#include <stdio.h>

unsigned a[1001];
#ifdef NDEBUG
int lag = 1;
#else
int lag = 0;
#endif

int main(void) {
    int distance = lag;
    assert(distance == 0);
    for (int i = 0; i < 1000; i++) // guarded
        a[i + distance] = a[i] + 1;
    printf("%u\n", a[1000]);
}
