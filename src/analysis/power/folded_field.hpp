#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/power/settings.hpp"
#include "io/output.hpp"
#include "mesh/transform.hpp"

namespace starling::power {

/// The mesh that all fields of one folding share.
struct Grid {
  const mesh::Fft& fft;
  mesh::Slabs slabs;
  int window_order;
  double period;  ///< The side of the folded box.
};

/// The modes of one component's mass, folded into a smaller box. It must outlive the run of its tasks.
///
/// Folding scatters a cell over the whole mesh, so what travels to the slabs is particles, not patches.
class FoldedField {
 public:
  /// `mass` is the whole component's, and is positive.
  FoldedField(const Grid& grid, const Component& component, double mass);

  void add_tasks(mesh::Phases& phases, const io::SnapshotView& view);

  /// Fractions of the component's mass, by x and then z.
  [[nodiscard]] mesh::Aligned<mesh::Mode> modes(int y) const { return transform_.read(y); }

 private:
  /// A particle as the mesh sees it.
  struct Grain {
    Vec3<std::uint16_t> first;
    std::uint16_t padding = 0;  ///< So that every byte sent has been set.
    Vec3f rest;
    float mass = 0;
  };

  /// In order of their first plane.
  using Grains = std::vector<Grain>;

  static std::span<const Grain> starting_at(const Grains& grains, int x);
  static void sort(Grains& grains);

  [[nodiscard]] Grain locate(const io::BodyOutput& particle) const;
  [[nodiscard]] Grains collect(const io::SnapshotView& view, std::span<const std::uint32_t> cells) const;
  void add_messages(mesh::Phases& phases);
  void pack(mesh::Slab slab, comm::Bytes& bytes) const;

  template <int Order>
  void deposit(const Grains& grains, int x, std::span<std::int64_t> plane) const;

  Grid grid_;
  Component component_;
  double mass_scale_;
  std::vector<Grains> own_, received_;  ///< By task, and by rank.
  mesh::Transform transform_;
};

}  // namespace starling::power
