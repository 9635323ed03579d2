#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "comm/world.hpp"

namespace starling::mesh {

/// Consecutive indices along one axis.
struct Slab {
  int begin = 0, end = 0;

  [[nodiscard]] int size() const { return end - begin; }
  [[nodiscard]] bool contains(int index) const { return index >= begin && index < end; }
};

/// Whether ranks share planes, where there are more ranks than planes. If not, some have nothing.
enum class Planes : std::uint8_t { whole, shared };

/// How a periodic cubic mesh is shared. A rank's slab is a range of x in real space, and the same range of
/// y in Fourier space.
///
/// Consecutive ranks may form a team with one slab. Each then has some of its rows, which is a range of y in
/// real space, and some of its columns, which is a range of z in Fourier space.
class Slabs {
 public:
  /// Rows and columns are transformed so many at a time, which makes the rounding the same in any team.
  static constexpr int rows_at_once = 2, columns_at_once = 4;

  /// The ranks that share each plane. It is 1 unless there are more ranks than planes.
  static int team_size_for(int side, int ranks) {
    return std::min((ranks - 1) / side + 1, side / rows_at_once);
  }

  /// Shared planes need an even side.
  Slabs(int side, const comm::World& world, Planes planes = Planes::whole)
      : side_(side),
        rank_(world.rank()),
        ranks_(world.size()),
        team_size_(planes == Planes::shared ? team_size_for(side, ranks_) : 1),
        teams_(ranks_ / team_size_) {}

  [[nodiscard]] int side() const { return side_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int ranks() const { return ranks_; }
  [[nodiscard]] int team_size() const { return team_size_; }

  /// This rank's points in one plane.
  [[nodiscard]] std::size_t plane_size() const {
    return static_cast<std::size_t>(side_) * rows_of(rank_).size();
  }

  /// Empty for the ranks that are left over from the teams.
  [[nodiscard]] Slab of(int rank) const {
    return rank / team_size_ < teams_ ? share(rank / team_size_, teams_, side_, 1) : Slab{};
  }
  [[nodiscard]] Slab mine() const { return of(rank_); }

  /// The ranks that have this one's slab.
  [[nodiscard]] Slab team() const {
    const int first = rank_ - rank_ % team_size_;
    return mine().size() > 0 ? Slab{first, first + team_size_} : Slab{};
  }

  [[nodiscard]] Slab rows_of(int rank) const {
    return share(rank % team_size_, team_size_, side_, team_size_ > 1 ? rows_at_once : 1);
  }
  [[nodiscard]] Slab columns_of(int rank, int columns) const {
    return share(rank % team_size_, team_size_, columns, columns_at_once);
  }

  /// Of a row in real space.
  [[nodiscard]] int owner(int x, int y) const {
    const int member = team_size_ > 1 ? y / rows_at_once * team_size_ / (side_ / rows_at_once) : 0;
    return static_cast<int>(std::int64_t{x} * teams_ / side_) * team_size_ + member;
  }

  [[nodiscard]] int wrap(int index) const {
    const int rest = index % side_;
    return rest < 0 ? rest + side_ : rest;
  }

  /// The signed number of waves across the box that an index stands for in Fourier space.
  [[nodiscard]] int frequency(int index) const { return 2 * index > side_ ? index - side_ : index; }

 private:
  /// One of so many `parts` of `count` indices, in whole `units`.
  static Slab share(int part, int parts, int count, int unit) {
    const auto first = [&](std::int64_t n) {
      return unit * static_cast<int>((n * (count / unit) + parts - 1) / parts);
    };
    return {first(part), first(part + 1)};
  }

  int side_, rank_, ranks_, team_size_, teams_;
};

}  // namespace starling::mesh
