// Loops that run at this machine's limits, on every thread of the OpenMP team.

#include <stddef.h>

#ifdef __AVX512F__
enum { LANES = 16 };
#elif defined(__AVX__)
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif
enum { CHAINS = 12, STREAMS = 4 };
typedef float vector __attribute__((vector_size(4 * LANES)));

// Returns the number of floating-point operations.
double multiply_add(float factor, float *sink) {
  enum { STEPS = 4 << 20 };
  double operations = 0;
#pragma omp parallel reduction(+ : operations)
  {
    vector sums[CHAINS];
    for (int i = 0; i < CHAINS; ++i)
      sums[i] = (vector){0} + (float)i;
    for (int step = 0; step < STEPS; ++step)
      for (int i = 0; i < CHAINS; ++i)
        sums[i] = sums[i] * factor + 1;
    for (int i = 1; i < CHAINS; ++i)
      sums[0] += sums[i];
    for (int lane = 0; lane < LANES; ++lane)
#pragma omp atomic
      *sink += sums[0][lane];
    operations += 2.0 * STEPS * CHAINS * LANES;
  }
  return operations;
}

// Several streams keep more loads in flight than one.
void read_all(const vector *data, size_t bytes, float *sink) {
  const size_t length = bytes / sizeof *data / STREAMS;
#pragma omp parallel
  {
    vector sum = {0};
#pragma omp for
    for (size_t i = 0; i < length; ++i)
      sum += (data[i] + data[i + length]) + (data[i + 2 * length] + data[i + 3 * length]);
    for (int lane = 0; lane < LANES; ++lane)
#pragma omp atomic
      *sink += sum[lane];
  }
}
