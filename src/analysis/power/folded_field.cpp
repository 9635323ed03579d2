#include "analysis/power/folded_field.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "analysis/power/census.hpp"
#include "mesh/cloud.hpp"

namespace starling::power {
namespace {

/// Every plane searches each task's grains, so those lists should not be short.
constexpr std::size_t cells_per_task = 16;

// Nanoseconds.
constexpr float cell_cost = 50e3F;
constexpr float plane_point_cost = 5;

}  // namespace

FoldedField::FoldedField(const Grid& grid, const Component& component, double mass)
    : grid_(grid),
      component_(component),
      mass_scale_(mesh::whole_mass / mass),
      received_(grid.slabs.ranks()),
      transform_(grid.fft, grid.slabs) {}

void FoldedField::add_tasks(mesh::Phases& phases, const io::SnapshotView& view) {
  own_.resize((view.cells.size() + cells_per_task - 1) / cells_per_task);
  for (std::size_t i = 0; i < own_.size(); ++i) {
    const std::span rest = std::span(view.cells).subspan(i * cells_per_task);
    const std::span cells = rest.first(std::min(cells_per_task, rest.size()));
    phases.add({"power fold", cell_cost * cells.size(), static_cast<float>(i) / own_.size()},
               [this, &view, cells, i] { own_[i] = collect(view, cells); });
  }
  phases.end();
  add_messages(phases);

  constexpr std::array by_order{&FoldedField::deposit<1>, &FoldedField::deposit<2>, &FoldedField::deposit<3>};
  const auto add = by_order[grid_.window_order - 1];
  transform_.add_forward(phases, plane_point_cost, [this, add](int x, std::span<std::int64_t> plane) {
    for (const Grains& grains : own_) (this->*add)(grains, x, plane);
    for (const Grains& grains : received_) (this->*add)(grains, x, plane);
  });
  phases.end([this] {
    own_.clear();
    received_.clear();
  });
}

std::span<const FoldedField::Grain> FoldedField::starting_at(const Grains& grains, int x) {
  return std::ranges::equal_range(grains, x, {}, [](const Grain& grain) { return int{grain.first.x}; });
}

void FoldedField::sort(Grains& grains) {
  std::ranges::sort(grains, {}, [](const Grain& grain) { return grain.first.x; });
}

FoldedField::Grain FoldedField::locate(const io::BodyOutput& particle) const {
  Grain grain;
  grain.mass = static_cast<float>(particle.mass * mass_scale_);
  for (int axis = 0; axis < 3; ++axis) {
    const double periods = particle.position[axis] / grid_.period;
    const double at =
        (periods - std::floor(periods)) * grid_.slabs.side() + mesh::cloud_shift(grid_.window_order);
    const double first = std::floor(at);
    grain.first[axis] = grid_.slabs.wrap(static_cast<int>(first));
    grain.rest[axis] = static_cast<float>(at - first);
  }
  return grain;
}

FoldedField::Grains FoldedField::collect(const io::SnapshotView& view,
                                         std::span<const std::uint32_t> cells) const {
  Grains grains;
  io::CellOutput particles;
  for (const std::uint32_t cell : cells) {
    view.fill(cell, particles);
    for_each_body(particles, [&](std::uint8_t type, const io::BodyOutput& particle) {
      if (component_.holds(type)) grains.push_back(locate(particle));
    });
  }
  sort(grains);
  return grains;
}

void FoldedField::add_messages(mesh::Phases& phases) {
  const mesh::Slabs& slabs = grid_.slabs;
  for (int peer = 0; peer < slabs.ranks(); ++peer) {
    if (peer == slabs.rank()) continue;
    if (const mesh::Slab slab = slabs.of(peer); slab.size() > 0) {
      phases.send(peer, [this, slab](comm::Bytes& bytes) { pack(slab, bytes); });
    }
    if (slabs.mine().size() > 0) {
      phases.receive(
          peer, [this, peer](std::span<const std::byte> bytes) { comm::Reader{bytes}(received_[peer]); });
    }
  }
  phases.end();
}

/// A slab and the planes just before it never go round the whole mesh, so no grain is sent twice.
void FoldedField::pack(mesh::Slab slab, comm::Bytes& bytes) const {
  Grains leaving;
  for (int x = slab.begin - grid_.window_order + 1; x < slab.end; ++x) {
    for (const Grains& grains : own_) {
      const std::span found = starting_at(grains, grid_.slabs.wrap(x));
      leaving.insert(leaving.end(), found.begin(), found.end());
    }
  }
  sort(leaving);
  comm::Writer{bytes}(leaving);
}

template <int Order>
void FoldedField::deposit(const Grains& grains, int x, std::span<std::int64_t> plane) const {
  const int side = grid_.slabs.side();
  const auto wrap = [side](int index) { return index < side ? index : index - side; };
  for (int i = 0; i < Order; ++i) {
    for (const Grain& grain : starting_at(grains, grid_.slabs.wrap(x - i))) {
      const float mass = grain.mass * mesh::cloud_weights<Order>(grain.rest.x)[i];
      const auto wy = mesh::cloud_weights<Order>(grain.rest.y);
      const auto wz = mesh::cloud_weights<Order>(grain.rest.z);
      for (int j = 0; j < Order; ++j) {
        const std::span line = plane.subspan(wrap(grain.first.y + j) * side);
        for (int k = 0; k < Order; ++k) {
          line[wrap(grain.first.z + k)] += static_cast<std::int64_t>(mass * wy[j] * wz[k]);
        }
      }
    }
  }
}

}  // namespace starling::power
