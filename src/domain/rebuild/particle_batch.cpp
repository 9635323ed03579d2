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
  const auto reserve = [&]<class Particle>(LooseTable<Particle>& loose) {
    std::size_t count = loose.size();
    for (const CellBatch::Item& item : cells.items)
      count += std::get<Particle::species>(item.cell->particles.species).size();
    loose.reserve(count);
  };
  for_each_species(reserve, *this);

  for (CellBatch whole = std::exchange(cells, {}); CellBatch::Item & item : whole.items) {
    const std::unique_ptr<Cell> cell = std::move(item.cell);
    const Packer packer(*cell);
    std::size_t i = 0;
    const auto leave = [&](const auto& particles, auto& leaving) {
      for (std::size_t k = 0; const auto& particle : particles) {
        prefetch_ahead(particle);
        leaving.append(packer.pack(particle, i++), particles.row(k++));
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
  for_each_species([](const auto& source, auto& target) { target.append(source); }, from, *this);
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
  for_each_species([&](const auto& table) { table.list_fields(writer); }, *this);
  writer(load);
}

ParticleBatch ParticleBatch::unpack(comm::Reader& reader) {
  ParticleBatch particle_batch;
  particle_batch.cells = CellBatch::unpack(reader);
  for_each_species([&](auto& table) { table.list_fields(reader); }, particle_batch);
  reader(particle_batch.load);
  return particle_batch;
}

void take_out(Cell& cell, std::span<const std::uint32_t> indices, ParticleBatch& to) {
  if (indices.empty()) return;
  const Packer packer(cell);
  Load taken;
  std::size_t first = 0,
              gone = 0;  // The particles of earlier species: those that there were, and that have left.
  const auto take = [&](auto& particles, auto& leaving) {
    const std::size_t count = particles.size();
    const std::span own(std::ranges::lower_bound(indices, first),
                        std::ranges::lower_bound(indices, first + count));
    // From the back, so that the particle that fills a gap never has to leave too.
    for (std::size_t k = own.size(); k-- > 0;) {
      const std::size_t i = own[k] - first, place = own[k] - gone;
      leaving.append(packer.pack(particles[i], place), particles.row(i));
      taken += {1, leaving.back().work.expanded()};
      --cell.in_bin[leaving.back().bin];
      particles.remove(i);
      if (cell.held_mesh.empty()) continue;
      const auto last = cell.held_mesh.begin() + static_cast<std::ptrdiff_t>(first - gone + particles.size());
      cell.held_mesh[place] = *last;
      cell.held_mesh.erase(last);
    }
    first += count;
    gone += own.size();
  };
  for_each_species(take, cell.particles, to);
  for (std::size_t tier = 0; tier < cell.work.size(); ++tier) cell.work[tier] -= taken.work[tier];
  to.load += taken;
}

}  // namespace starling::engine
