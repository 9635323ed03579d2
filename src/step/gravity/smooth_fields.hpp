#pragma once

#include <optional>
#include <span>

#include "exchange/dataflow.hpp"
#include "mesh/long_range.hpp"
#include "step/gravity/nested_fields.hpp"
#include "step/step_data.hpp"

namespace starling::engine {

/// The gravity that does not come from the tree: that of the meshes, and an external potential's.
class SmoothFields {
 public:
  SmoothFields(const Runtime& runtime, Domain& domain, const StepContext& now, const Nesting& nesting,
               Dataflow& flow, CellArray<KickCell>& kicks);

  /// Adds the tasks that complete the field of the `active` cells, of all ranks, after the tree's.
  void add(std::span<const CellId> active);

 private:
  std::vector<tasks::TaskId> add_mesh_solve();
  void complete(CellId id) const;

  const Runtime& runtime_;
  Domain& domain_;
  const StepContext& now_;
  Dataflow& flow_;
  CellArray<KickCell>& kicks_;
  std::optional<mesh::LongRange> mesh_;
  NestedFields nested_;
};

}  // namespace starling::engine
