// The core's limit: multiplications of whole vectors, with nothing to wait for.
#include <benchmark/benchmark.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "peak.cpp"
#include <hwy/foreach_target.h>

#include "simd/reals-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::HWY_NAMESPACE {

/// Returns how many lanes it has multiplied.
double multiply(float factor) {
  using namespace simd::HWY_NAMESPACE;
  constexpr std::size_t chains = 12, rounds = 100'000;
  std::array<Floats, chains> values;
  unroll<chains>([&](std::size_t i) { values[i] = static_cast<float>(i); });
  for (std::size_t round = 0; round < rounds; ++round)
    unroll<chains>([&](std::size_t i) { values[i] = values[i] * factor + factor; });
  unroll<chains>([&](std::size_t i) { benchmark::DoNotOptimize(sum(values[i])); });
  return chains * rounds * width;
}

}  // namespace starling::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling {

HWY_EXPORT(multiply);

namespace {

void peak(benchmark::State& state) {
  double lanes = 0;
  while (state.KeepRunning()) lanes += HWY_DYNAMIC_DISPATCH(multiply)(0.5F);
  state.counters["multiplications"] = {lanes, benchmark::Counter::kIsRate};
}

BENCHMARK(peak);

}  // namespace
}  // namespace starling
#endif
