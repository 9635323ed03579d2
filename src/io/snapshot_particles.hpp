#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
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

/// Writes one type of particle from a frame into a snapshot.
///
/// A frame is never held whole. It is made once to fix the order, and again for each batch of fields, so
/// the extra memory is a batch and a slot number: 36 bytes a particle.
template <class Particle>
class ParticleWriter {
 public:
  /// Collective.
  ParticleWriter(const Frame& frame, const Domain& domain, const CellGrid& grid, const comm::World& world)
      : frame_(frame), domain_(domain), world_(world), index_(grid) {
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

  /// Adds a dataset for each field to `group`, converted from one system of units to another. Collective.
  void write(hdf5::Node& group, std::span<const Field<Particle>> fields, const Units& from, const Units& to,
             int gzip) {
    while (!fields.empty()) {
      const std::span<const Field<Particle>> batch = first_batch(fields);
      fields = fields.subspan(batch.size());
      std::vector<Column> columns;
      world_.together([&] { columns = collect(batch, from, to); });
      for (std::size_t i = 0; i < batch.size(); ++i) {
        std::visit([&](const auto& values) { write_column(group, batch[i].info.name, values, gzip); },
                   columns[i]);
      }
    }
  }

  /// Hands over the index, which is all that outlives the writing.
  CellIndex finish() && { return std::move(index_); }

 private:
  static constexpr std::size_t batch_bytes = 32;

  using Column =
      std::variant<std::vector<Vec3d>, std::vector<std::uint64_t>, std::vector<Vec3f>, std::vector<float>>;

  template <class T>
  static T value_of(const Particle& p, T Particle::* member) {
    return p.*member;
  }
  static float value_of(const Particle& /*p*/, float constant) { return constant; }

  template <class Source>
  using Value = decltype(value_of(Particle{}, Source{}));

  static std::uint64_t scaled(std::uint64_t id, double /*factor*/) { return id; }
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

  static std::span<const Field<Particle>> first_batch(std::span<const Field<Particle>> fields) {
    std::size_t count = 0;
    for (std::size_t bytes = 0; count < fields.size(); ++count) {
      bytes += std::visit([]<class Source>(Source) { return sizeof(Value<Source>); }, fields[count].source);
      if (bytes > batch_bytes) break;
    }
    return fields.first(count);
  }

  std::span<const Particle> load(std::uint32_t block) {
    frame_.fill(block, scratch_);
    std::span<Particle> particles;
    if constexpr (std::is_same_v<Particle, GasOutput>) {
      particles = scratch_.gas;
    } else {
      particles = scratch_.dark;
    }
    for (Particle& p : particles) p.position = wrapped(p.position, domain_);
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
            values[slots[i]] = scaled(value_of(particles[i], source), factors[f]);
          }
        };
        std::visit(scatter, batch[f].source);
      }
      slots = slots.subspan(particles.size());
    }
    return columns;
  }

  template <class T>
  void write_column(hdf5::Node& group, const std::string& name, const std::vector<T>& values,
                    int gzip) const {
    group.add_dataset(name, hdf5::element_of(T{}), index_.total(), gzip).write(index_.rows(), values.data());
  }

  const Frame& frame_;
  Domain domain_;
  const comm::World& world_;
  CellIndex index_;
  std::vector<std::uint32_t> blocks_;  ///< Those that have this type, in rising order.
  OutputBlock scratch_;
};

}  // namespace starling::io
