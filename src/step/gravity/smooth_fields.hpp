#pragma once

#include <optional>
#include <span>

#include "exchange/dataflow.hpp"
#include "mesh/long_range.hpp"

namespace starling::engine {

/// The gravity that does not come from the tree: the periodic mesh's, and an external potential's.
class SmoothFields {
 public:
  SmoothFields(Rank& rank, Dataflow& flow);

  /// Adds the tasks that complete the field of the `active` cells, of all ranks, after the tree's.
  void add(std::span<const CellId> active);

 private:
  void add_mesh_solve();
  void complete(Cell& cell) const;

  Rank& rank_;
  Dataflow& flow_;
  std::optional<mesh::LongRange> mesh_;
};

}  // namespace starling::engine
