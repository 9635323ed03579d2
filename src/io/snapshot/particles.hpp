#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "base/random.hpp"
#include "base/untouched.hpp"
#include "io/output.hpp"
#include "io/snapshot/cell_index.hpp"
#include "io/snapshot/fields.hpp"
#include "io/species.hpp"
#include "tasks/scheduler.hpp"

namespace starling::io {

/// Which of a snapshot view's particles go into one group of a snapshot.
struct Sample {
  std::size_t type = 0;
  double fraction = 1;
  std::optional<double> edge_gap;  ///< No coordinate is closer than this to the far side of the box.

  /// It depends on the ID alone, so a particle is in every snapshot or in none.
  [[nodiscard]] bool has(const BodyOutput& p) const {
    return p.type == type && (fraction == 1 || uniform_random(p.id) < fraction);
  }
};

/// Turns one type of particle in a snapshot view into the columns of a snapshot.
///
/// A snapshot view is never held whole. It is made once to fix the order, and again for each batch of fields,
/// so the extra memory is a batch and a slot number: 28 bytes a particle in a large run.
template <class Particle>
class ParticleColumns {
 public:
  /// Collective. A value that is not finite ends the run, before any is written.
  ParticleColumns(const SnapshotView& view, const Sample& sample,
                  std::span<const OutputField<Particle>> fields, const SimulationBox& simulation_box,
                  const CellGrid& grid, const comm::World& world, tasks::Scheduler& scheduler)
      : view_(view),
        sample_(sample),
        fields_(fields),
        largest_(fields.size()),
        simulation_box_(simulation_box),
        world_(world),
        scheduler_(scheduler),
        index_(grid),
        scratch_(scheduler.workers()) {
    world.together([&] {
      std::vector<std::uint32_t> all = view.cells;
      std::ranges::sort(all);
      const std::size_t at_once = std::size_t{64} * scheduler.workers();
      for (std::size_t first = 0; first < all.size(); first += at_once)
        survey(std::span(all).subspan(first, std::min(at_once, all.size() - first)));
    });
    world.max(largest_);
    index_.settle(world);
  }

  [[nodiscard]] const CellIndex& index() const { return index_; }

  /// Calls store(info, values) for each field, with the values of this rank's rows converted from one system
  /// of units to another. Collective.
  template <class Store>
  void for_each(const Units& from, const Units& to, const Store& store) {
    std::vector<Column> all;
    all.reserve(fields_.size());
    for (std::size_t f = 0; f < fields_.size(); ++f)
      all.push_back(column_for(f, from.to(to, fields_[f].info.dimension)));
    for (std::span<Column> rest = all; !rest.empty();) {
      const std::span<Column> batch = first_batch(rest);
      rest = rest.subspan(batch.size());
      world_.together([&] { collect(batch); });
      for (Column& column : batch)
        std::visit([&](auto& values) { store(column.field->info, std::exchange(values, {})); },
                   column.values);
    }
  }

  /// Hands over the index, which is all that outlives the writing.
  CellIndex finish() && { return std::move(index_); }

 private:
  static constexpr std::uint64_t batch_bytes = 24;         ///< For each particle.
  static constexpr std::uint64_t small_batch = 8'000'000;  ///< Bytes in all, which any run can spare.

  static constexpr tasks::Task cell_task{"snapshot", 20e3F};

  using SingleColumns = std::array<float, column_count>;

  struct TreeCell {
    std::uint32_t number;
    std::size_t first_slot;
  };

  struct Column {
    const OutputField<Particle>* field;
    double factor;
    std::variant<Untouched<Vec3d>, Untouched<std::uint64_t>, Untouched<std::int64_t>, Untouched<std::int32_t>,
                 Untouched<Vec3f>, Untouched<float>, Untouched<double>, Untouched<Columns>,
                 Untouched<SingleColumns>>
        values{};
  };

  template <class Source>
  using Value = std::remove_cvref_t<std::invoke_result_t<Source, Particle>>;

  /// The same type in single precision.
  template <class T>
  using Single = std::conditional_t<
      std::integral<T>, T,
      std::conditional_t<std::floating_point<T>, float,
                         std::conditional_t<std::is_same_v<T, Columns>, SingleColumns, Vec3f>>>;

  static double magnitude(std::integral auto /*id*/) { return 0; }
  static double magnitude(double x) { return std::abs(x); }
  static double magnitude(const Vec3d& v) { return std::abs(v.x) + std::abs(v.y) + std::abs(v.z); }
  static double magnitude(const Columns& values) {
    return std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(),
                                 [](double x) { return std::abs(x); });
  }

  template <class T>
  static bool is_none(const Field& field, const T& value) {
    if constexpr (std::floating_point<T>) return field.is_none(value);
    return false;
  }

  template <class T>
  static void convert(const Columns& values, double factor, std::array<T, column_count>& out) {
    std::ranges::transform(values, out.begin(), [=](double x) { return static_cast<T>(x * factor); });
  }
  template <std::integral T>
  static void convert(T id, double /*factor*/, T& out) {
    out = id;
  }
  template <std::floating_point T>
  static void convert(double x, double factor, T& out) {
    out = static_cast<T>(x * factor);
  }
  template <class T>
  static void convert(const Vec3d& v, double factor, Vec3<T>& out) {
    out = (v * factor).as<T>();
  }

  /// The largest magnitude of each field.
  [[nodiscard]] std::vector<double> measure(std::span<const Particle> particles) const {
    std::vector<double> found(fields_.size());
    for (std::size_t f = 0; f < fields_.size(); ++f) {
      const auto scan = [&](const auto& source) {
        double largest = 0;
        for (const Particle& p : particles) {
          const double size = magnitude(std::invoke(source, p));
          if (size <= largest) continue;
          if (!std::isfinite(size)) {
            throw RunError(
                "The run has diverged: {} of particle {} is not finite, so the snapshot at time {:g} is not "
                "written. Check that particle in the last one.",
                fields_[f].info.name, p.id, view_.time);
          }
          largest = size;
        }
        return largest;
      };
      found[f] = std::visit(scan, fields_[f].source);
    }
    return found;
  }

  /// Measures the next tree cells, and adds them to the index.
  void survey(std::span<const std::uint32_t> cells) {
    std::vector<std::vector<double>> largest(cells.size());
    std::vector<CellIndex::Overlap> overlaps(cells.size());
    scheduler_.for_each(cell_task, cells.size(), [&](std::size_t i, tasks::WorkerId worker) {
      const std::span<const Particle> particles = load(cells[i], {}, worker);
      largest[i] = measure(particles);
      overlaps[i].cells.reserve(particles.size());
      for (const Particle& p : particles) overlaps[i].add(index_.grid(), p.position);
    });
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (overlaps[i].cells.empty()) continue;
      std::ranges::transform(largest_, largest[i], largest_.begin(), std::ranges::max);
      cells_.push_back({cells[i], count_});
      count_ += overlaps[i].cells.size();
      index_.add_tree_cell(cells[i], overlaps[i]);
    }
  }

  /// In single precision, unless that would overflow or leave under 18 decades below the largest value.
  [[nodiscard]] Column column_for(std::size_t f, double factor) const {
    const double largest = largest_[f] * factor;
    const bool is_double = fields_[f].info.is_double || largest > 1e38 || (largest > 0 && largest < 1e-20);
    Column column{&fields_[f], factor};
    std::visit(
        [&]<class Source>(const Source&) {
          column.values = Untouched<Single<Value<Source>>>();
          if (is_double) column.values = Untouched<Value<Source>>();
        },
        fields_[f].source);
    return column;
  }

  [[nodiscard]] std::span<Column> first_batch(std::span<Column> columns) const {
    std::size_t count = 0;
    for (std::size_t bytes = 0; count < columns.size(); ++count) {
      bytes += std::visit([](const auto& values) { return sizeof(values[0]); }, columns[count].values);
      if (count > 0 && bytes > batch_bytes && bytes * index_.total() > small_batch) break;
    }
    return columns.first(count);
  }

  std::span<const Particle> load(std::uint32_t cell, const Parts& wanted, tasks::WorkerId worker) {
    CellOutput& scratch = scratch_[worker];
    scratch.wanted = wanted;
    scratch.type = sample_.type;
    view_.fill(cell, scratch);
    std::vector<Particle>& particles = scratch.all<Particle>();
    std::erase_if(particles, [&](const Particle& p) { return !sample_.has(p); });
    for (Particle& p : particles) {
      make_ready_for_output(p, wanted, simulation_box_);
      if (sample_.edge_gap)
        p.position = min(p.position, simulation_box_.size - Vec3d::all(*sample_.edge_gap));
    }
    return particles;
  }

  /// Fills the columns with this rank's values, in the order of the file.
  void collect(std::span<Column> batch) {
    Parts wanted = Parts::none();
    for (Column& column : batch) {
      std::visit([&](auto& values) { values.resize(count_); }, column.values);
      wanted |= parts_for(column.field->info);
    }
    scheduler_.for_each(cell_task, cells_.size(), [&](std::size_t c, tasks::WorkerId worker) {
      const std::span<const Particle> particles = load(cells_[c].number, wanted, worker);
      const std::span slots = index_.slots().subspan(cells_[c].first_slot);
      for (Column& column : batch) {
        const auto scatter = [&]<class Source, class T>(const Source& source, Untouched<T>& values) {
          if constexpr (std::is_same_v<T, Value<Source>> || std::is_same_v<T, Single<Value<Source>>>) {
            for (std::size_t i = 0; i < particles.size(); ++i) {
              const auto& value = std::invoke(source, particles[i]);
              convert(value, is_none(column.field->info, value) ? 1 : column.factor, values[slots[i]]);
            }
          }
        };
        std::visit(scatter, column.field->source, column.values);
      }
    });
  }

  const SnapshotView& view_;
  Sample sample_;
  std::span<const OutputField<Particle>> fields_;
  std::vector<double> largest_;  ///< Of each field, on all ranks.
  SimulationBox simulation_box_;
  const comm::World& world_;
  tasks::Scheduler& scheduler_;
  CellIndex index_;
  std::vector<TreeCell> cells_;      ///< Those that have this type, in rising order.
  std::size_t count_ = 0;            ///< Of the particles in them.
  std::vector<CellOutput> scratch_;  ///< By worker.
};

}  // namespace starling::io
