/* Copies of a buffer, one for each iteration of a batch. A batch has one until reading ahead is safe. */
#include <stdio.h>
#include <sys/stat.h>
#ifndef __cplusplus
extern int (fileno)(FILE *);
#endif

struct parcc_buffers {
    char *all;
    __SIZE_TYPE__ size, stride;
    PARCC_WIDE limit, capacity;
};

#define PARCC_BUFFER(buffers, i) ((void *)((buffers).all + (__SIZE_TYPE__)(i) * (buffers).stride))

static __inline__ struct parcc_buffers parcc_open_buffers(__SIZE_TYPE__ size, PARCC_WIDE most, __SIZE_TYPE__ megabytes)
{
    struct parcc_buffers buffers;
    buffers.size = size, buffers.stride = size / 64 * 64 + 64, buffers.limit = 1;
    buffers.capacity = PARCC_MIN(most, (PARCC_WIDE)((megabytes << 20) / buffers.stride) + 1);
    buffers.all = (char *)__builtin_malloc((__SIZE_TYPE__)buffers.capacity * buffers.stride);
    if (!buffers.all)
        __builtin_abort();
    return buffers;
}

static __inline__ int parcc_are_different_files(FILE *a, FILE *b)
{
    struct stat first, second;
    return b && fstat(fileno(a), &first) == 0 && fstat(fileno(b), &second) == 0
        && (first.st_dev != second.st_dev || first.st_ino != second.st_ino);
}

/* A pipe or a terminal may wait for output before it gives more. */
static __inline__ int parcc_is_regular_file(FILE *in)
{
    struct stat status;
    return fstat(fileno(in), &status) == 0 && S_ISREG(status.st_mode);
}

/* Only a regular file can give back what is written to it. */
static __inline__ int parcc_is_no_standard_output(FILE *in)
{
    return !parcc_is_regular_file(in) || (parcc_are_different_files(in, stdout) && parcc_are_different_files(in, stderr));
}
