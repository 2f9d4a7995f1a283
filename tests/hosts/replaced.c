/* Has its own allocator, and gives the names of system calls other meanings. */
int printf(const char *, ...);
unsigned work(void);

static _Alignas(16) char heap[1 << 20];
static unsigned long used, allocations;

void *malloc(unsigned long size)
{
    void *block = heap + used;
    used += (size + 15) & ~15ul;
    allocations++;
    return block;
}

void *calloc(unsigned long count, unsigned long size) { return malloc(count * size); }

void free(void *block) { (void)block; }

int open, close, write, mmap, flock, mkdir, timer_create;

int main(void)
{
    unsigned result = work();
    printf("%u %lu\n", result, allocations);
}
