#include <stdio.h>

int main(void) {
    static char text[4000];
    FILE *stream = fmemopen(text, sizeof text, "w");
    for (int i = 0; i < 100; i++) { // blocked: stream
        int x = text[i / 2] + i;
        fprintf(stream, "%d", x);
        fflush(stream);
    }
    puts(text);
}
