#pragma once

#include <memory>
#include <vector>

#include "comm/bytes.hpp"
#include "domain/cell.hpp"
#include "domain/summary.hpp"
#include "module/physics_settings.hpp"

namespace starling::engine {

/// The whole cells of one region while they belong to no tree, in any order: a Migrant.
struct CellBatch {
  struct Item {
    std::unique_ptr<Cell> cell;
    Summary summary;
  };

  std::vector<Item> items;
  Load load;

  void add(Item item);
  void pour(CellBatch from);

  /// Removes cells until they hold `count` particles, or none is left.
  CellBatch take(std::uint64_t count);
  void pack(comm::Writer& writer) const;
  static CellBatch unpack(comm::Reader& reader);

  /// Puts the cells in tree order, and returns the shape of that tree. `region` is the cell batch's.
  space::Shape sort(const space::Region& region);
};

/// By region.
using CellBatches = std::vector<CellBatch>;

/// A guess, until the tasks have been timed.
Work modelled_work(const PhysicsSettings& physics, std::size_t gas, std::size_t collisionless);

}  // namespace starling::engine
