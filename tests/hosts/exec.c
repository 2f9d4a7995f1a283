/* Works, becomes itself, works again, and becomes a program that knows nothing of parcc. */
#include <unistd.h>

unsigned work(void);

int main(int argc, char **argv)
{
    work();
    if (argc == 1)
        execl(argv[0], argv[0], "again", (char *)0);
    execlp("sh", "sh", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done; echo $i", (char *)0);
    return 1;
}
