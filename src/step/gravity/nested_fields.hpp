#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "exchange/dataflow.hpp"
#include "mesh/long_range.hpp"
#include "step/gravity/nesting.hpp"
#include "step/step_data.hpp"

namespace starling::engine {

/// Solves a step's nested meshes, and sums their fields at the active particles that they serve.
class NestedFields {
 public:
  NestedFields(const Runtime& runtime, const Domain& domain, const StepContext& now, const Nesting& nesting,
               CellArray<KickCell>& kicks)
      : runtime_(runtime), domain_(domain), now_(now), nesting_(nesting), kicks_(kicks) {}

  /// `deliveries` is empty, or holds a task for each of this rank's top leaves. Each gives way to a later
  /// one, at whose end the top leaf's fields are complete.
  void add(Dataflow& flow, std::vector<tasks::TaskId>& deliveries);

 private:
  std::vector<tasks::TaskId> add_solve(Dataflow& flow, std::size_t level);

  /// The part of each top leaf that holds sources, in the image that is nearest to the targets.
  [[nodiscard]] std::vector<mesh::TopLeaf> clip_top_leaves(const NestedMesh& mesh) const;
  void list_sources(const NestedMesh& mesh, TopLeafId top_leaf, std::vector<mesh::Mass>& masses) const;

  [[nodiscard]] Vec3d nearest_image(const NestedMesh& mesh, const Vec3d& point) const;

  /// Calls `visit(cell, index, particle)`.
  void for_each_target(std::size_t level, TopLeafId top_leaf, const auto& visit) const;

  const Runtime& runtime_;
  const Domain& domain_;
  const StepContext& now_;
  const Nesting& nesting_;
  CellArray<KickCell>& kicks_;
  std::deque<std::optional<mesh::LongRange>> solvers_;  ///< By level. Each lasts while its side does.
};

}  // namespace starling::engine
