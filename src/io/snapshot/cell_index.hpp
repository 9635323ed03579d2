#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "comm/world.hpp"
#include "io/files/hdf5.hpp"
#include "io/snapshot/cell_grid.hpp"
#include "space/box.hpp"

namespace starling::io {

/// Where the particles of one type go in a snapshot: by cell, then by tree cell number, then as they are in
/// the tree cell. Nothing in that order depends on which rank holds a tree cell.
class CellIndex {
 public:
  /// The grid must last until the index is settled.
  explicit CellIndex(const CellGrid& grid);

  /// The cells of the grid that one tree cell overlaps, and which of its particles lie in each.
  struct Overlap {
    struct Part {
      std::uint32_t cell = 0, count = 0;
      space::Box box{};
    };
    std::vector<Part> parts;
    std::vector<std::uint32_t> cells;  ///< By particle.

    void add(const CellGrid& grid, const Vec3d& position);
  };

  [[nodiscard]] const CellGrid& grid() const { return *grid_; }

  /// Takes note of this rank's next tree cell. Tree cells come in rising order.
  void add_tree_cell(std::uint32_t tree_cell, const Overlap& overlap);

  /// Agrees on the order with the other ranks, once all tree cells are added. Collective.
  void settle(const comm::World& world);

  /// The rest is valid once settled.
  [[nodiscard]] std::uint64_t total() const { return offsets_.back() + counts_.back(); }

  /// The rows of the file that this rank writes, in rising order.
  [[nodiscard]] std::span<const hdf5::Rows> rows() const { return rows_; }

  /// For each particle, in the order added, its place among this rank's rows.
  [[nodiscard]] std::span<const std::uint32_t> slots() const { return slots_; }

  /// The first row of each of `files` near-equal stretches, and then the total. They are of whole cells,
  /// unless that would make one 1.5 times the mean.
  [[nodiscard]] std::vector<std::uint64_t> cuts(int files) const;

  /// Adds this type's datasets to the group Cells, with positions multiplied by `scale`, for rows that are
  /// cut into `files` files.
  void write(hdf5::Node& cells, const std::string& type_name, double scale, int files) const;

 private:
  /// The particles of one tree cell that lie in one cell.
  struct Run {
    std::uint32_t cell = 0, tree_cell = 0;
    std::uint64_t count = 0;
  };

  [[nodiscard]] std::vector<std::uint64_t> first_rows(const comm::World& world) const;

  const CellGrid* grid_;
  std::vector<Run> runs_;
  std::vector<std::uint32_t> slots_;  ///< Until settled, each particle's cell.
  std::vector<hdf5::Rows> rows_;
  std::vector<std::uint64_t> counts_, offsets_;  ///< By cell.
  std::vector<double> bounds_;  ///< By cell, the greatest x, y, z, -x, -y, -z: all reduce by a maximum.
};

}  // namespace starling::io
