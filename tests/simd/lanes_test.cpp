#include <array>
#include <cmath>
#include <numeric>
#include <set>
#include <vector>

#include "support/random.hpp"
#include "support/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/lanes_test.cpp"
#include <hwy/foreach_target.h>

#include "simd/memory-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::simd::HWY_NAMESPACE {

const char* dispatched_target() { return name_of(HWY_TARGET); }

double worst_inverse_sqrt_error() {
  test::Random random(1);
  double worst = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    Unpacked values{};
    for (float& value : values) value = std::exp2(random.single(-126, 126));
    const Unpacked found = unpack(inverse_sqrt(load(values.data())));
    for (std::size_t k = 0; k < width; ++k) {
      const double error = std::abs(found[k] * std::sqrt(double{values[k]}) - 1);
      worst = std::isnan(error) ? 1 : std::max(worst, error);
    }
  }
  return worst;
}

void check_load_relative() {
  std::array<double, width> far{};
  Unpacked expected{};
  std::iota(far.begin(), far.end(), 1e12 + 0.25);
  std::iota(expected.begin(), expected.end(), 0.25F);
  EXPECT_EQ(unpack(load_relative(far.data(), 1e12)), expected);
}

void check_gather() {
  std::vector<Quad> quads;
  for (int i = 0; i < 200; ++i) {
    const auto start = static_cast<float>(4 * i);
    quads.push_back({start, start + 1, start + 2, start + 3});
  }
  test::Random random(2);
  std::array<std::uint32_t, width> index{};
  for (std::uint32_t& i : index) i = random.below(100);
  const Quads found = gather<2>(quads.data(), index.data());
  const std::array fields{unpack(found.a), unpack(found.b), unpack(found.c), unpack(found.d)};
  for (std::size_t field = 0; field < fields.size(); ++field) {
    for (std::size_t k = 0; k < width; ++k) EXPECT_EQ(fields[field][k], 8 * index[k] + field);
  }
}

void check_append() {
  for (std::uint32_t bits = 0; bits < 1U << width; ++bits) {
    Unpacked picked{};
    std::vector<std::uint32_t> expected, found(width);
    for (std::uint32_t k = 0; k < width; ++k) {
      picked[k] = static_cast<float>(bits >> k & 1U);
      if (picked[k] > 0) expected.push_back(100 + k);
    }
    found.resize(append(load(picked.data()) > 0.0F, count_from(100), found.data()) - found.data());
    ASSERT_EQ(found, expected);
  }
}

}  // namespace starling::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::simd {

HWY_EXPORT(dispatched_target);
HWY_EXPORT(worst_inverse_sqrt_error);
HWY_EXPORT(check_load_relative);
HWY_EXPORT(check_gather);
HWY_EXPORT(check_append);

TEST(Targets, EachIsDispatchedToOnceAndTheBestIsRestored) {
  const std::string best = target_name();
  std::set<std::string> seen;
  for_each_target([&] {
    EXPECT_STREQ(HWY_DYNAMIC_DISPATCH(dispatched_target)(), target_name());
    EXPECT_TRUE(seen.insert(target_name()).second);
  });
  EXPECT_TRUE(seen.contains(best));
  EXPECT_EQ(HWY_DYNAMIC_DISPATCH(dispatched_target)(), best);
}

TEST(Lanes, InverseSqrtIsGoodToAFewUnitsOverAllNormalFloats) {
  test::on_each_target([] { EXPECT_LT(HWY_DYNAMIC_DISPATCH(worst_inverse_sqrt_error)(), 5e-7); });
}

TEST(Lanes, RelativeLoadSubtractsBeforeItRounds) {
  test::on_each_target([] { HWY_DYNAMIC_DISPATCH(check_load_relative)(); });
}

TEST(Lanes, GatherPutsEachQuadInItsLane) {
  test::on_each_target([] { HWY_DYNAMIC_DISPATCH(check_gather)(); });
}

TEST(Lanes, AppendKeepsThePickedInOrderUnderEveryMask) {
  test::on_each_target([] { HWY_DYNAMIC_DISPATCH(check_append)(); });
}

TEST(Buffer, PaddingIsZeroAfterShrinking) {
  Buffer<float> buffer(100, 1.0F);
  resize_padded(3, buffer);
  ASSERT_EQ(buffer.size(), 3 + max_width);
  EXPECT_EQ(std::accumulate(buffer.begin(), buffer.end(), 0.0F), 3);
}

}  // namespace starling::simd
#endif
