/* The calling thread, the size of its team, and how many threads a new team would have. */
#ifdef _OPENMP
#ifdef __cplusplus
#include <omp.h>
#else /* clang's <omp.h> is not C89. */
extern int omp_get_thread_num(void), omp_get_num_threads(void), omp_get_max_threads(void);
#endif
#define PARCC_THREAD omp_get_thread_num()
#define PARCC_TEAM omp_get_num_threads()
#define PARCC_THREADS omp_get_max_threads()
#else
#define PARCC_THREAD 0
#define PARCC_TEAM 1
#define PARCC_THREADS 1
#endif
