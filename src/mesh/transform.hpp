#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "mesh/fft.hpp"
#include "mesh/phases.hpp"
#include "mesh/pieces.hpp"
#include "mesh/slabs.hpp"

namespace starling::mesh {

/// Masses are summed on a mesh as integers, whose sums do not depend on their order. This is the whole
/// mass, which leaves room for a total that was understated.
inline constexpr double whole_mass = 0x1p61;

/// This rank's part of the Fourier transform of a mesh of masses. It must outlive the run of its tasks.
///
/// Between add_forward() and add_backward(), the sheets of this rank's slab of y can be read and written.
class Transform {
 public:
  /// Nanoseconds for each point, to read or write a sheet.
  static constexpr float sheet_cost = 1.5F;

  Transform(const Fft& fft, const Slabs& slabs);

  /// `deposit(x, plane)` adds the masses to this rank's rows of a plane, which start as zeros, at `cost`
  /// nanoseconds for each point.
  void add_forward(Phases& phases, float cost,
                   const std::function<void(int, std::span<std::int64_t>)>& deposit);

  /// The modes at one y, by x and then z within columns(), as fractions of the whole mass. The mean is left
  /// out.
  [[nodiscard]] Aligned<Mode> read(int y) const;
  void write(int y, Aligned<Mode> sheet);
  void clear(int y);
  [[nodiscard]] Slab columns() const { return columns_; }

  /// `take(x, plane)` is given the sum over the modes at every point of those rows.
  void add_backward(Phases& phases, float cost, const std::function<void(int, std::span<const float>)>& take);

  [[nodiscard]] std::vector<std::span<std::byte>> arrays() const {
    return {own_planes_.bytes(), foreign_planes_.bytes(), lent_.bytes()};
  }

 private:
  /// Either x or y lies in this rank's slab.
  [[nodiscard]] std::span<Mode> lines(int x, Slab ys) const;

  /// A team-mate's columns of some of this rank's rows, on their way to it or from it.
  [[nodiscard]] std::span<Mode> lent_lines(int member, int x, Slab ys) const;

  /// Calls `visit(stored, columns)` for the parts of one of this rank's rows, member by member.
  void for_each_part(int x, int row, const auto& visit) const;

  /// Adds two passes over the planes, and between them an exchange within the team, if it has several ranks.
  void add_passes(Phases& phases, float cost, const std::function<void(int)>& first,
                  std::span<const Pieces> outgoing, std::span<const Pieces> incoming,
                  const std::function<void(int)>& second) const;

  const Fft& fft_;
  Slabs slabs_;
  Slab mine_, rows_, columns_;
  std::vector<Slab> team_columns_;
  Aligned<Mode> own_planes_;      ///< By x in the slab, then any y.
  Aligned<Mode> foreign_planes_;  ///< By x outside the slab, then y in it.
  std::vector<Pieces> own_by_peer_, foreign_by_peer_;
  Aligned<Mode> lent_;  ///< By member, then x in the slab, then row.
  std::vector<Pieces> rows_by_peer_, columns_by_peer_;
};

}  // namespace starling::mesh
