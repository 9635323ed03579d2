#include "space/kd_order.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "space/box.hpp"

namespace starling::space {
namespace {

/// A radix sort over the bytes in which the IDs differ. Comparisons would mostly be mispredicted.
std::vector<std::uint32_t> order_by_id(std::span<const NamedPoint> points) {
  std::vector<std::uint32_t> order(points.size()), next(points.size());
  std::iota(order.begin(), order.end(), 0U);
  std::uint64_t differing = 0;
  for (const NamedPoint& point : points) differing |= point.id ^ points[0].id;
  for (unsigned shift = 0; shift < 64; shift += 8) {
    if (static_cast<std::uint8_t>(differing >> shift) == 0) continue;
    const auto digit = [shift](const NamedPoint& point) {
      return static_cast<std::uint8_t>(point.id >> shift);
    };
    std::array<std::uint32_t, 256> starts{};
    for (const NamedPoint& point : points) ++starts[digit(point)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
    for (const std::uint32_t i : order) next[starts[digit(points[i])]++] = i;
    order.swap(next);
  }
  return order;
}

/// Sorts by keys that hold a point's quantised coordinate above its rank by ID. They are all different,
/// and plain integers, so they can be partitioned without branches.
class Sorter {
 public:
  explicit Sorter(std::span<const NamedPoint> points) : by_id_(order_by_id(points)), keys_(points.size()) {
    positions_.reserve(points.size());
    for (const std::uint32_t i : by_id_) {
      positions_.push_back({points[i].position.x, points[i].position.y, points[i].position.z});
    }
    std::iota(keys_.begin(), keys_.end(), 0U);
  }

  std::vector<std::uint32_t> order() {
    split({0, static_cast<std::uint32_t>(keys_.size())});
    std::vector<std::uint32_t> order(keys_.size());
    std::ranges::transform(keys_, order.begin(), [&](std::uint64_t key) { return by_id_[rank(key)]; });
    return order;
  }

 private:
  static std::uint32_t rank(std::uint64_t key) { return static_cast<std::uint32_t>(key); }

  void split(Range range) {
    if (range.size() <= least_kd_range) return;
    const std::span keys = std::span(keys_).subspan(range.begin, range.size());
    Box box;
    for (const std::uint64_t key : keys) {
      const auto& [x, y, z] = positions_[rank(key)];
      box.add(Vec3d{x, y, z});
    }
    const int axis = box.longest_axis();
    const double low = box.low[axis];
    const double scale = box.longest_side() > 0 ? 0x1p31 / box.longest_side() : 0;
    for (std::uint64_t& key : keys) {
      const auto level = static_cast<std::uint32_t>((positions_[rank(key)][axis] - low) * scale);
      key = std::uint64_t{level} << 32U | rank(key);
    }
    select(range, range.middle());
    split(range.lower());
    split(range.upper());
  }

  /// Quickselect: puts the keys that belong before `middle` there.
  void select(Range range, std::uint32_t middle) {
    while (range.begin < middle && middle < range.end) {
      std::array samples{keys_[range.begin], keys_[range.begin + range.size() / 2], keys_[range.end - 1]};
      const auto [least, most] = std::minmax(samples[0], samples[1]);
      const std::uint64_t pivot = range.size() == 2 ? most : std::clamp(samples[2], least, most);
      std::uint32_t below = range.begin;
      for (std::uint32_t i = range.begin; i < range.end; ++i) {
        const std::uint64_t key = keys_[i];
        keys_[i] = keys_[below];
        keys_[below] = key;
        below += key < pivot ? 1 : 0;
      }
      (middle <= below ? range.end : range.begin) = below;
    }
  }

  std::vector<std::uint32_t> by_id_;
  std::vector<std::array<double, 3>> positions_;
  std::vector<std::uint64_t> keys_;
};

}  // namespace

std::vector<std::uint32_t> kd_order(std::span<const NamedPoint> points) { return Sorter(points).order(); }

}  // namespace starling::space
