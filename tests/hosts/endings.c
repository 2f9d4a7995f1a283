/* Ends without running any exit handler, in the way that its argument names. */
#include <signal.h>
#include <unistd.h>

unsigned work(void);

int main(int argc, char **argv)
{
    work();
    switch (argc > 1 ? argv[1][0] : 0) {
    case 'I': raise(SIGINT); break;
    case 'T': raise(SIGTERM); break;
    case 'K': raise(SIGKILL); break;
    case 'S': raise(SIGSEGV); break;
    }
    _exit(3);
}
