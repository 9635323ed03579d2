#include "engine/bucket.hpp"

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
        share[tier] *= tier == 0 || tier == sweep_tier ? 1 / count : rate(bin) / rates;
      shares_[bin] = RoughWork(share);
    }
  }

  template <class Particle>
  [[nodiscard]] Travelling<Particle> pack(const Particle& particle, std::size_t index) const {
    return {particle, cell_.held_mesh.empty() ? mesh::Field{} : cell_.held_mesh[index],
            shares_[particle.bin]};
  }

 private:
  const Cell& cell_;
  std::array<RoughWork, time::no_bin> shares_{};
};

}  // namespace

void Bucket::loosen() {
  std::size_t gas_count = gas.size();
  for (const Crate::Item& item : cells.items) gas_count += item.cell->particles.gas.size();
  gas.reserve(gas_count);
  dark.reserve(load.count - gas_count);

  for (Crate whole = std::exchange(cells, {}); Crate::Item & item : whole.items) {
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

void Bucket::weigh() {
  load = {};
  const auto add = [&](const auto& particles) {
    for (const auto& particle : particles) load += {1, particle.work.expanded()};
  };
  for_each_species(add, *this);
}

void Bucket::pour(Bucket from) {
  if (from.load.count > load.count) std::swap(*this, from);
  cells.pour(std::move(from.cells));
  const auto append = [](auto& source, auto& sink) { sink.insert(sink.end(), source.begin(), source.end()); };
  for_each_species(append, from, *this);
  load += from.load;
}

Bucket Bucket::take(std::uint64_t count) {
  if (cells.items.empty()) return std::exchange(*this, {});
  Bucket part;
  part.cells = cells.take(count);
  part.load = part.cells.load;
  load -= part.load;
  return part;
}

void Bucket::pack(comm::Writer& writer) const {
  cells.pack(writer);
  writer(gas, dark, load);
}

Bucket Bucket::unpack(comm::Reader& reader) {
  Bucket bucket;
  bucket.cells = Crate::unpack(reader);
  reader(bucket.gas, bucket.dark, bucket.load);
  return bucket;
}

void take_out(Cell& cell, std::span<const std::uint32_t> indices, Bucket& to) {
  if (indices.empty()) return;
  const Packer packer(cell);
  auto& [gas, dark] = cell.particles;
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
      take(dark, gas.size(), indices[k], to.dark);
    }
  }
  for (std::size_t tier = 0; tier < cell.work.size(); ++tier) cell.work[tier] -= taken.work[tier];
  to.load += taken;
}

}  // namespace starling::engine
