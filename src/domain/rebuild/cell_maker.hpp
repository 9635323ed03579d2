#pragma once

#include <span>
#include <vector>

#include "domain/domain.hpp"
#include "domain/rebuild/particle_batch.hpp"
#include "domain/runtime.hpp"
#include "module/step_context.hpp"
#include "space/kd_order.hpp"

namespace starling::engine {

/// A step of few particles lasts as long as the chain of tasks of its busiest cell.
inline constexpr std::ptrdiff_t short_step_capacity = 192;

/// Sorts particles into cells. It serves one worker, and keeps its memory from region to region.
class CellMaker {
 public:
  /// The short-step particles are those in bins below `first_long_bin`.
  CellMaker(const StepContext& now, Bin first_long_bin) : now_(now), first_long_bin_(first_long_bin) {}

  /// The result does not depend on the order in which the particles came.
  CellBatch make(const space::Region& region, ParticleBatch particle_batch);

 private:
  struct Place {
    Vec3d position;
    std::size_t index;  ///< In the particle batch.
  };

  struct Places {
    std::span<Place> gas, collisionless;
  };

  [[nodiscard]] bool is_too_busy(const Places& places) const;
  void divide(const space::Region& region, Places places);
  void fill(const space::Region& region, Places places);

  const StepContext& now_;
  Bin first_long_bin_;
  ParticleBatch particle_batch_;
  struct {
    std::vector<Place> gas, collisionless;
  } places_;
  std::vector<space::NamedPoint> points_, settled_;
  CellBatch cell_batch_;
};

}  // namespace starling::engine
