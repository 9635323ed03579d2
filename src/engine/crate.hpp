#pragma once

#include <memory>
#include <vector>

#include "comm/bytes.hpp"
#include "engine/bucket.hpp"
#include "engine/rank.hpp"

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
  void pack(comm::Writer& writer) const;
  static Crate unpack(comm::Reader& reader);

  /// Puts the cells in tree order, and returns the shape of that tree. `region` is the crate's.
  space::Shape sort(const space::Region& region);
};

/// By region.
using Crates = std::vector<Crate>;

/// A guess, until the tasks have been timed.
Work modelled_work(const Physics& physics, std::size_t gas, std::size_t dark);

/// Sorts a region's particles into cells. The result does not depend on the order in which they came.
/// Few of those in bins below `calm` share a cell.
Crate form_cells(const Rank& rank, const space::Region& region, const Bucket& bucket, Bin calm);

/// Frees the cells as it goes.
Bucket dissolve_cells(const Rank& rank, Crate crate);

}  // namespace starling::engine
