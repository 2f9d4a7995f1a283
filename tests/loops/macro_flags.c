// A flag whose first or assigned value is a macro.
// rebuild: -DOK=5
#include <stdio.h>

#ifndef OK
#define OK 0
#endif

int a[1000];

int main(void) {
    for (int i = 0; i < 1000; i++) a[i] = i % 13;
    int raised = OK, cleared = 3;
    for (int i = 0; i < 1000; i++)
        if (a[i] == 3) raised = 2;
    for (int i = 0; i < 1000; i++)
        if (a[i] == 3) cleared = OK;
    printf("%d %d\n", raised, cleared);
}
