#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "io/cell_index.hpp"
#include "io/output.hpp"
#include "io/snapshot_fields.hpp"
#include "io/species.hpp"

namespace starling::io {

/// Which of a frame's particles go into one group of a snapshot.
struct Sample {
  std::size_t type = 0;
  double fraction = 1;
  std::optional<double> edge_gap;  ///< No coordinate is closer than this to the far side of the box.

  /// It depends on the ID alone, through SplitMix64's mixer, so a particle is in every snapshot or in none.
  [[nodiscard]] bool has(const BodyOutput& p) const {
    std::uint64_t bits = p.id + 0x9E3779B97F4A7C15ULL;
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBULL;
    return p.type == type && static_cast<double>(bits >> 11U) * 0x1p-53 < fraction;
  }
};

/// Turns one type of particle in a frame into the columns of a snapshot.
///
/// A frame is never held whole. It is made once to fix the order, and again for each batch of fields, so
/// the extra memory is a batch and a slot number: 28 bytes a particle in a large run.
template <class Particle>
class ParticleColumns {
 public:
  /// Collective.
  ParticleColumns(const Frame& frame, const Sample& sample, const Domain& domain, const CellGrid& grid,
                  const comm::World& world)
      : frame_(frame), sample_(sample), domain_(domain), world_(world), index_(grid) {
    world.together([&] {
      std::vector<std::uint32_t> all = frame.blocks;
      std::ranges::sort(all);
      std::vector<Vec3d> positions;
      for (const std::uint32_t block : all) {
        positions.clear();
        for (const Particle& p : load(block)) positions.push_back(p.position);
        if (!positions.empty()) blocks_.push_back(block);
        index_.add_block(block, positions);
      }
    });
    index_.settle(world);
  }

  [[nodiscard]] const CellIndex& index() const { return index_; }

  /// Calls store(info, values) for each field, with the values of this rank's rows converted from one system
  /// of units to another. Collective.
  template <class Store>
  void for_each(std::span<const Field<Particle>> fields, const Units& from, const Units& to,
                const Store& store) {
    while (!fields.empty()) {
      const std::span<const Field<Particle>> batch = first_batch(fields);
      fields = fields.subspan(batch.size());
      std::vector<Column> columns;
      world_.together([&] { columns = collect(batch, from, to); });
      for (std::size_t i = 0; i < batch.size(); ++i) {
        std::visit([&](const auto& values) { store(batch[i].info, values); }, columns[i]);
      }
    }
  }

  /// Hands over the index, which is all that outlives the writing.
  CellIndex finish() && { return std::move(index_); }

 private:
  static constexpr std::uint64_t batch_bytes = 24;         ///< For each particle.
  static constexpr std::uint64_t small_batch = 8'000'000;  ///< Bytes in all, which any run can spare.

  using Column = std::variant<std::vector<Vec3d>, std::vector<std::uint64_t>, std::vector<std::int64_t>,
                              std::vector<Vec3f>, std::vector<float>>;

  template <class Source>
  using Value = std::remove_cvref_t<std::invoke_result_t<Source, Particle>>;

  template <std::integral T>
  static T scaled(T id, double /*factor*/) {
    return id;
  }
  template <std::floating_point T>
  static T scaled(T x, double factor) {
    const auto result = static_cast<T>(x * factor);
    if (std::isinf(result) && !std::isinf(x)) {
      throw RunError("A value of {:g} is too large for a snapshot. Choose larger Snapshots:Unit*_in_cgs.",
                     x * factor);
    }
    return result;
  }
  template <class T>
  static Vec3<T> scaled(const Vec3<T>& v, double factor) {
    return {scaled(v.x, factor), scaled(v.y, factor), scaled(v.z, factor)};
  }

  [[nodiscard]] std::span<const Field<Particle>> first_batch(std::span<const Field<Particle>> fields) const {
    std::size_t count = 0;
    for (std::size_t bytes = 0; count < fields.size(); ++count) {
      bytes += std::visit([]<class Source>(Source) { return sizeof(Value<Source>); }, fields[count].source);
      if (bytes > batch_bytes && bytes * index_.total() > small_batch) break;
    }
    return fields.first(count);
  }

  std::vector<Particle>& in_scratch() {
    if constexpr (std::is_same_v<Particle, GasOutput>) {
      return scratch_.gas;
    } else {
      return scratch_.dark;
    }
  }

  std::span<const Particle> load(std::uint32_t block) {
    frame_.fill(block, scratch_);
    std::vector<Particle>& particles = in_scratch();
    std::erase_if(particles, [&](const Particle& p) { return !sample_.has(p); });
    for (Particle& p : particles) {
      p.position = wrapped(p.position, domain_);
      if (sample_.edge_gap) p.position = min(p.position, domain_.size - Vec3d::all(*sample_.edge_gap));
      p.potential += p.external_potential;
    }
    return particles;
  }

  /// This rank's values of each field, in the order of the file.
  std::vector<Column> collect(std::span<const Field<Particle>> batch, const Units& from, const Units& to) {
    std::span<const std::uint32_t> slots = index_.slots();
    std::vector<Column> columns;
    std::vector<double> factors;
    for (const auto& [source, info] : batch) {
      std::visit(
          [&]<class Source>(Source) { columns.emplace_back(std::vector<Value<Source>>(slots.size())); },
          source);
      factors.push_back(from.to(to, info.dimension));
    }
    for (const std::uint32_t block : blocks_) {
      const std::span<const Particle> particles = load(block);
      for (std::size_t f = 0; f < batch.size(); ++f) {
        const auto scatter = [&]<class Source>(Source source) {
          auto& values = std::get<std::vector<Value<Source>>>(columns[f]);
          for (std::size_t i = 0; i < particles.size(); ++i) {
            values[slots[i]] = scaled(particles[i].*source, factors[f]);
          }
        };
        std::visit(scatter, batch[f].source);
      }
      slots = slots.subspan(particles.size());
    }
    return columns;
  }

  const Frame& frame_;
  Sample sample_;
  Domain domain_;
  const comm::World& world_;
  CellIndex index_;
  std::vector<std::uint32_t> blocks_;  ///< Those that have this type, in rising order.
  OutputBlock scratch_;
};

}  // namespace starling::io
