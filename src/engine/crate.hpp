#pragma once

#include <memory>
#include <vector>

#include "comm/bytes.hpp"
#include "engine/cell.hpp"
#include "engine/physics.hpp"
#include "engine/summary.hpp"

namespace starling::engine {

/// The whole cells of one region while they belong to no atlas, in any order: a Holding.
struct Crate {
  struct Item {
    std::unique_ptr<Cell> cell;
    Summary summary;
  };

  std::vector<Item> items;
  Load load;

  void add(Item item);
  void pour(Crate from);

  /// Removes cells until they hold `count` particles, or none is left.
  Crate take(std::uint64_t count);
  void pack(comm::Writer& writer) const;
  static Crate unpack(comm::Reader& reader);

  /// Puts the cells in tree order, and returns the shape of that tree. `region` is the crate's.
  space::Shape sort(const space::Region& region);
};

/// By region.
using Crates = std::vector<Crate>;

/// A guess, until the tasks have been timed.
Work modelled_work(const Physics& physics, std::size_t gas, std::size_t dark);

}  // namespace starling::engine
