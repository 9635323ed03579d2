#include "space/lists.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "space/kd_order.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "space/lists.cpp"
#include <hwy/foreach_target.h>

#include "simd/memory-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::space::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// For up to a vector of targets. Each list starts on a quad, so that four rows are gathered at a time.
template <class Place>
HWY_NOINLINE void append_rows(std::uint32_t targets, std::span<const Place> candidates, const MaskBits* hits,
                              std::uint32_t tile_size, Lists& lists) {
  simd::make_room(targets * (candidates.size() / 4 + 1), lists.scratch);
  std::array<std::uint32_t, width> firsts{};
  Unpacked sizes{};
  for (std::uint32_t lane = 0, next = 0; lane < targets; ++lane) {
    auto* const begin = reinterpret_cast<std::uint32_t*>(&lists.scratch[next]);
    std::uint32_t* end = begin;
    for (std::size_t i = 0, k = lane; i < candidates.size(); i += width, k += chunk_size)
      end = append(hits[k], load(&candidates[i]), end);
    const auto size = static_cast<std::uint32_t>(end - begin);
    sizes[lane] = static_cast<float>(size);
    firsts[lane] = std::exchange(next, next + (size + 3) / 4);
  }

  Floats left = load(sizes.data());
  const std::size_t start = lists.starts.back(),
                    end = start + width * static_cast<std::size_t>(highest(left));
  lists.starts.push_back(static_cast<std::uint32_t>(end));
  simd::make_room(end + 3 * width, lists.entries);
  const simd::Quad* quads = lists.scratch.data();
  const Floats nobody = std::bit_cast<float>(tile_size);
  std::uint32_t* const rows = lists.entries.data();
  const auto store_row = [&](std::size_t k, Mask is_there, Floats places) HWY_ATTR {
    const Indices row = hn::BitCast(IndexTag{}, select(is_there, places, nobody).raw);
    store(hn::ShiftLeft<std::countr_zero(Lists::unit)>(row), rows + k);
  };
  for (std::size_t k = start; k < end; k += 4 * width, left -= 4.0F) {
    Quads places = gather(quads++, firsts.data());
    store_row(k, left > 0.0F, places.a);
    store_row(k + width, left > 1.0F, places.b);
    store_row(k + 2 * width, left > 2.0F, places.c);
    store_row(k + 3 * width, left > 3.0F, places.d);
  }
}

template <class Place>
void expand(const Matches<Place>& matches, Lists& lists) {
  lists.lanes = width;
  lists.starts.assign(1, 0);
  const auto* hits = reinterpret_cast<const MaskBits*>(matches.hits.data());
  for (std::uint32_t target = 0; target < matches.targets; target += width) {
    const std::size_t start = matches.starts[target / chunk_size],
                      end = matches.starts[target / chunk_size + 1];
    append_rows(std::min(width, matches.targets - target),
                std::span(matches.candidates).subspan(start, end - start),
                hits + start / width * chunk_size + target % chunk_size, matches.tile_size, lists);
  }
}

}  // namespace

void expand_wide(const Matches<std::uint32_t>& matches, Lists& lists) { expand(matches, lists); }
void expand_narrow(const Matches<std::uint16_t>& matches, Lists& lists) { expand(matches, lists); }

}  // namespace starling::space::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::space {

HWY_EXPORT(expand_wide);
HWY_EXPORT(expand_narrow);

Matches<std::uint16_t> narrow(const Matches<std::uint32_t>& matches) {
  const auto candidates = std::span(matches.candidates).first(matches.starts.back());
  const auto hits = std::span(matches.hits).first(matches.hit_bytes);
  return {matches.targets,
          matches.tile_size,
          matches.starts,
          {candidates.begin(), candidates.end()},
          {hits.begin(), hits.end()},
          hits.size()};
}

void make_lists(const Matches<std::uint32_t>& matches, Lists& lists) {
  HWY_DYNAMIC_DISPATCH(expand_wide)(matches, lists);
}

void make_lists(const Matches<std::uint16_t>& matches, Lists& lists) {
  simd::prefetch(matches.candidates, matches.hits);
  HWY_DYNAMIC_DISPATCH(expand_narrow)(matches, lists);
}

}  // namespace starling::space
#endif
