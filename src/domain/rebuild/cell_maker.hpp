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

  /// Puts `loose` particles, which a step has brought up to date, back into the empty cell that they came
  /// from.
  void refill(Cell& cell, ParticleBatch loose);

 private:
  struct Place {
    Vec3d position;
    std::size_t index;  ///< In the particle batch.
  };

  template <class>
  using PlaceSpan = std::span<Place>;
  template <class>
  using PlaceList = std::vector<Place>;
  using Places = BySpecies<PlaceSpan>;

  Places list_places(const time::Clock& clock);
  Load settle(Places places, Cell& cell);
  [[nodiscard]] bool is_too_busy(const Places& places) const;
  void divide(const space::Region& region, Places places);
  void fill(const space::Region& region, Places places);

  const StepContext& now_;
  Bin first_long_bin_;
  ParticleBatch particle_batch_;
  BySpecies<PlaceList> places_;
  std::vector<space::NamedPoint> points_, settled_;
  CellBatch cell_batch_;
};

}  // namespace starling::engine
