// The type of a sum is a macro with a default.
// rebuild: -DNUMBER=double
#include <stdio.h>

#ifndef NUMBER
#define NUMBER int
#endif

int main(void) {
    NUMBER sum = 0;
    for (int i = 0; i < 1000; i++) sum += (NUMBER)(i - 300) / 10;
    printf("%.17g\n", (double)sum);
}
