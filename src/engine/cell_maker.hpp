#pragma once

#include <span>
#include <vector>

#include "engine/bucket.hpp"
#include "engine/rank.hpp"
#include "space/kd_order.hpp"

namespace starling::engine {

/// A step of few particles lasts as long as the chain of tasks of its busiest cell.
inline constexpr std::ptrdiff_t restless_capacity = 192;

/// Sorts particles into cells. It serves one worker, and keeps its memory from region to region.
class CellMaker {
 public:
  /// The restless particles are those in bins below `calm`.
  CellMaker(const Rank& rank, Bin calm) : rank_(rank), calm_(calm) {}

  /// The result does not depend on the order in which the particles came.
  Crate make(const space::Region& region, Bucket bucket);

 private:
  struct Place {
    Vec3d position;
    std::size_t index;  ///< In the bucket.
  };

  struct Places {
    std::span<Place> gas, dark;
  };

  [[nodiscard]] bool is_too_busy(const Places& places) const;
  void divide(const space::Region& region, Places places);
  void fill(const space::Region& region, Places places);

  const Rank& rank_;
  Bin calm_;
  Bucket bucket_;
  struct {
    std::vector<Place> gas, dark;
  } places_;
  std::vector<space::NamedPoint> points_, settled_;
  Crate crate_;
};

}  // namespace starling::engine
