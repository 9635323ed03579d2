#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/physics.hpp"
#include "base/vec3.hpp"
#include "comm/mailbox.hpp"
#include "comm/world.hpp"
#include "mesh/influence.hpp"
#include "space/box.hpp"
#include "tasks/graph.hpp"

namespace starling::mesh {

/// Particles that one rank holds. The box bounds them, and may stick out of the periodic box or be empty.
struct TopLeaf {
  int owner;
  space::Box box;
};

struct Mass {
  Vec3d position;
  float mass;
};

/// A band of gravity in a periodic cube. The result has the same bits however the particles are assigned to
/// top leaves, ranks and threads.
///
/// The potential includes a particle's own share. With the short range's, it averages to zero.
class LongRange {
 public:
  /// Appends a top leaf's particles to an empty `out`.
  using Fill = std::function<void(std::uint32_t top_leaf, std::vector<Mass>& out)>;

  /// Hands over the field at a top leaf's particles, in the order in which they were given.
  using Deliver = std::function<void(std::uint32_t top_leaf, std::span<const AccelerationAndPotential>)>;

  /// Unless it `keeps_places`, which takes memory, a solve locates each particle twice.
  LongRange(int side, double box_size, const Band& band, double newton, const comm::World& world,
            bool keeps_places = true);
  ~LongRange();

  [[nodiscard]] int side() const;

  /// Adds a whole solve to the graph, which may then run once. All ranks call this with the same top leaves
  /// and `total_mass`, at the same point among their messages. The masses may add up to less than that.
  ///
  /// `fill` and `deliver` are called for each of this rank's top leaves, from any thread. The tasks that fill
  /// wait for nothing. Those that deliver may fill again, and are returned in the order of their top leaves.
  /// If there is a `choose`, it gives the particles at which the field is wanted.
  std::vector<tasks::TaskId> add_tasks(tasks::Graph& graph, comm::Mailbox& mailbox,
                                       const std::vector<TopLeaf>& top_leaves, double total_mass, Fill fill,
                                       Deliver deliver, Fill choose = {});

 private:
  struct Mesh;
  class Solve;

  std::unique_ptr<const Mesh> mesh_;
  bool keeps_places_;
  std::unique_ptr<Solve> solve_;  ///< From add_tasks() until the last of its tasks.
};

}  // namespace starling::mesh
