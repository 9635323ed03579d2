#include "domain/rebuild/particle_batch.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace starling::engine {
namespace {

/// Gives a cell's particles what it keeps beside them. In steps that update most particles, all have the same
/// share of its work. In the others, each counts as often as it is updated.
class Packer {
 public:
  explicit Packer(const Cell& cell) : cell_(cell) {
    const auto rate = [](int bin) { return std::ldexp(1.0F, -bin); };
    float count = 0, rates = 0;
    for (Bin bin = 0; bin < time::no_bin; ++bin) {
      if (cell.in_bin[bin] == 0) continue;
      count += static_cast<float>(cell.in_bin[bin]);
      rates += static_cast<float>(cell.in_bin[bin]) * rate(bin);
    }
    for (Bin bin = 0; bin < time::no_bin; ++bin) {
      if (cell.in_bin[bin] == 0) continue;
      Work share = cell.work;
      for (std::size_t tier = 0; tier < share.size(); ++tier)
        share[tier] *= tier == 0 || tier == rebuild_tier ? 1 / count : rate(bin) / rates;
      shares_[bin] = RoughWork(share);
    }
  }

  template <class Particle>
  [[nodiscard]] Travelling<Particle> pack(const Particle& particle, std::size_t index) const {
    return {particle, cell_.held_mesh.empty() ? AccelerationAndPotential{} : cell_.held_mesh[index],
            shares_[particle.bin]};
  }

 private:
  const Cell& cell_;
  std::array<RoughWork, time::no_bin> shares_{};
};

}  // namespace

void ParticleBatch::loosen() {
  std::size_t gas_count = gas.size();
  for (const CellBatch::Item& item : cells.items) gas_count += item.cell->particles.gas.size();
  gas.reserve(gas_count);
  collisionless.reserve(load.count - gas_count);

  for (CellBatch whole = std::exchange(cells, {}); CellBatch::Item & item : whole.items) {
    const std::unique_ptr<Cell> cell = std::move(item.cell);
    const Packer packer(*cell);
    std::size_t i = 0;
    const auto leave = [&](const auto& particles, auto& leaving) {
      for (const auto& particle : particles) {
        prefetch_ahead(particle);
        leaving.push_back(packer.pack(particle, i++));
      }
    };
    for_each_species(leave, cell->particles, *this);
  }
}

void ParticleBatch::weigh() {
  load = {};
  const auto add = [&](const auto& particles) {
    for (const auto& particle : particles) load += {1, particle.work.expanded()};
  };
  for_each_species(add, *this);
}

void ParticleBatch::pour(ParticleBatch from) {
  if (from.load.count > load.count) std::swap(*this, from);
  cells.pour(std::move(from.cells));
  const auto append = [](auto& source, auto& target) {
    target.insert(target.end(), source.begin(), source.end());
  };
  for_each_species(append, from, *this);
  load += from.load;
}

ParticleBatch ParticleBatch::take(std::uint64_t count) {
  if (cells.items.empty()) return std::exchange(*this, {});
  ParticleBatch part;
  part.cells = cells.take(count);
  part.load = part.cells.load;
  load -= part.load;
  return part;
}

void ParticleBatch::pack(comm::Writer& writer) const {
  cells.pack(writer);
  writer(gas, collisionless, load);
}

ParticleBatch ParticleBatch::unpack(comm::Reader& reader) {
  ParticleBatch particle_batch;
  particle_batch.cells = CellBatch::unpack(reader);
  reader(particle_batch.gas, particle_batch.collisionless, particle_batch.load);
  return particle_batch;
}

void take_out(Cell& cell, std::span<const std::uint32_t> indices, ParticleBatch& to) {
  if (indices.empty()) return;
  const Packer packer(cell);
  auto& [gas, collisionless] = cell.particles;
  Load taken;

  // From the back, so that the particle that fills a gap never has to leave too.
  const auto take = [&](auto& particles, std::size_t first, std::size_t index, auto& leaving) {
    leaving.push_back(packer.pack(particles[index - first], index));
    taken += {1, leaving.back().work.expanded()};
    --cell.in_bin[leaving.back().bin];
    particles[index - first] = particles.back();
    particles.pop_back();
    if (cell.held_mesh.empty()) return;
    const auto last = cell.held_mesh.begin() + static_cast<std::ptrdiff_t>(first + particles.size());
    cell.held_mesh[index] = *last;
    cell.held_mesh.erase(last);
  };
  for (std::size_t k = indices.size(); k-- > 0;) {
    if (indices[k] < gas.size()) {
      take(gas, 0, indices[k], to.gas);
    } else {
      take(collisionless, gas.size(), indices[k], to.collisionless);
    }
  }
  for (std::size_t tier = 0; tier < cell.work.size(); ++tier) cell.work[tier] -= taken.work[tier];
  to.load += taken;
}

}  // namespace starling::engine
