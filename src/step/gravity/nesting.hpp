#pragma once

#include <optional>
#include <vector>

#include "domain/domain.hpp"
#include "domain/runtime.hpp"
#include "mesh/influence.hpp"

namespace starling::engine {

/// A mesh of half the spacing of the one before, around light particles. It is periodic, and wide enough for
/// its images to be out of range.
struct NestedMesh {
  space::Box targets;  ///< May stick out of the periodic box.
  int side = 0;
  double period = 0;
  mesh::Band band;
  double mass = 0;         ///< At least that of its sources.
  bool fills_box = false;  ///< Then its period is the box's, and all particles are targets and sources.

  [[nodiscard]] space::Box sources() const { return targets.widened(band.outer_cut); }
};

/// In a zoom, thousands of light particles lie within the tree's range, and their forces nearly cancel.
/// Nested meshes then take over the outer part of that range, each the outer half of what is left.
///
/// They are chosen anew for each step with many active particles, and give the force that the tree would.
/// No field of theirs outlasts the step. Each cell of targets uses as many as contain it, for all its
/// sources.
class Nesting {
 public:
  Nesting(const Runtime& runtime, const Domain& domain, const StepContext& now)
      : runtime_(runtime), domain_(domain), now_(now) {}

  /// For the present step. Collective.
  void choose();

  [[nodiscard]] const std::vector<NestedMesh>& meshes() const { return meshes_; }

  /// How many of the meshes serve an active cell of this rank.
  [[nodiscard]] std::size_t depth_of(CellId id) const;

  /// Whether a cell of this rank may have a particle within `reach` of a mesh's targets, along each axis.
  [[nodiscard]] bool is_near(const NestedMesh& mesh, CellId id, double reach) const;

  /// The tree's range beside so many of the meshes. None in an open box.
  [[nodiscard]] std::optional<fmm::Truncation> truncation(std::size_t depth) const;

  /// The shift that brings a point nearest to a mesh's targets.
  [[nodiscard]] Vec3d shift_towards(const NestedMesh& mesh, const Vec3d& point) const;

 private:
  /// Of the cells that want a mesh.
  struct Demand {
    space::Box box;  ///< Around their active particles.
    double targets = 0, particles = 0;
  };

  [[nodiscard]] std::size_t wanted_depth(const Summary& cell) const;
  [[nodiscard]] std::vector<Demand> survey_demand() const;
  [[nodiscard]] NestedMesh mesh_around(const space::Box& targets, std::size_t depth) const;
  void survey_sources();

  const Runtime& runtime_;
  const Domain& domain_;
  const StepContext& now_;
  std::vector<NestedMesh> meshes_;
};

}  // namespace starling::engine
