// Compilers do not turn a loop into F16C's conversions, so they are spelled out.
#include "Target/Ascend/Simulator/Kernels.h"
#include "Target/Ascend/Simulator/Lanes.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace ptoc::sim {
namespace {

using F32Lane = PlainLane<float>;

#ifdef __x86_64__
constexpr int64_t Width = 8;

/// How many of the elements F16C can take.
int64_t vectorPart(int64_t count) { return __builtin_cpu_supports("avx2") ? count / Width * Width : 0; }

__attribute__((target("f16c"))) void widenVectors(std::byte *d, const std::byte *a, int64_t count) {
  for (int64_t i = 0; i < count; i += Width)
    _mm256_storeu_ps(reinterpret_cast<float *>(d) + i,
                     _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i *>(a + 2 * i))));
}

__attribute__((target("f16c"))) void narrowVectors(std::byte *d, const std::byte *a, int64_t count) {
  for (int64_t i = 0; i < count; i += Width)
    _mm_storeu_si128(
        reinterpret_cast<__m128i *>(d + 2 * i),
        _mm256_cvtps_ph(_mm256_loadu_ps(reinterpret_cast<const float *>(a) + i), _MM_FROUND_TO_NEAREST_INT));
}
#else
int64_t vectorPart(int64_t) { return 0; }
void widenVectors(std::byte *, const std::byte *, int64_t) {}
void narrowVectors(std::byte *, const std::byte *, int64_t) {}
#endif

} // namespace

void widenHalves(std::byte *d, const std::byte *a, int64_t count) {
  const int64_t done = vectorPart(count);
  if (done > 0)
    widenVectors(d, a, done);
  for (int64_t i = done; i < count; ++i)
    F32Lane::store(d, i, F16Lane::load(a, i));
}

void narrowToHalves(std::byte *d, const std::byte *a, int64_t count) {
  const int64_t done = vectorPart(count);
  if (done > 0)
    narrowVectors(d, a, done);
  for (int64_t i = done; i < count; ++i)
    F16Lane::store(d, i, F32Lane::load(a, i));
}

} // namespace ptoc::sim
