#include "solvers/xs_command/scoring.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solvers/xs_command/scoring.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace starling::xs::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<double, 8> reals;
constexpr hn::RebindToSigned<hn::CappedTag<double, 8>> integers;

std::uint64_t add_scores(const Tile& tile) {
  auto total = hn::Zero(reals);
  for (std::size_t i = 0; i < tile.queries.size(); i += hn::Lanes(reals)) {
    auto largest = hn::Load(reals, &tile.sums[0][i]);
    auto score = hn::Set(reals, 1);
    for (std::size_t k = 1; k < channels; ++k) {
      const auto sum = hn::Load(reals, &tile.sums[k][i]);
      score = hn::IfThenElse(hn::Gt(sum, largest), hn::Set(reals, static_cast<double>(k + 1)), score);
      largest = hn::Max(largest, sum);
    }
    total = hn::Add(total, hn::IfThenElseZero(hn::FirstN(reals, tile.queries.size() - i), score));
  }
  return static_cast<std::uint64_t>(hn::GetLane(hn::SumOfLanes(reals, total)));
}

void count_channels(const Tile& tile, std::int64_t* counts) {
  for (std::size_t i = 0; i < tile.queries.size(); i += hn::Lanes(reals)) {
    auto count = hn::Zero(integers);
    for (const auto& sums : tile.sums) {
      const auto is_above = hn::RebindMask(integers, hn::Gt(hn::Load(reals, &sums[i]), hn::Set(reals, 1)));
      count = hn::Sub(count, hn::VecFromMask(integers, is_above));
    }
    hn::StoreU(count, integers, counts + i);
  }
}

}  // namespace starling::xs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::xs {

HWY_EXPORT(add_scores);
HWY_EXPORT(count_channels);

std::uint64_t total_score(const Tile& tile) { return HWY_DYNAMIC_DISPATCH(add_scores)(tile); }

void count_draws_skipped(const Tile& tile, std::int64_t* counts) {
  HWY_DYNAMIC_DISPATCH(count_channels)(tile, counts);
}

}  // namespace starling::xs
#endif
