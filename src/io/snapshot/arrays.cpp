#include "io/snapshot/arrays.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/error.hpp"
#include "io/snapshot/fields.hpp"

namespace starling::io {
namespace {

/// Takes values to other units, and rounds them as a snapshot does.
struct SnapshotValue {
  double factor;
  bool is_double, has_none;

  std::uint64_t operator()(std::uint64_t id) const { return id; }
  std::int64_t operator()(std::signed_integral auto number) const { return number; }
  double operator()(double x) const {
    if (has_none && x == -1) return x;
    x *= factor;
    return is_double || std::abs(x) > 1e38 || std::abs(x) < 1e-37 ? x : static_cast<float>(x);
  }
  Vec3d operator()(const Vec3d& v) const { return {(*this)(v.x), (*this)(v.y), (*this)(v.z)}; }
  Columns operator()(Columns values) const {
    std::ranges::transform(values, values.begin(), *this);
    return values;
  }
};

void with_fields(std::size_t type, const RunInfo& run, const SnapshotView& view, const auto& use) {
  type == gas_type ? use(gas_fields(run.hydro.value_or(HydroSettings{}), run.schema, view))
                   : use(collisionless_fields(type, run.schema, view));
}

template <class Stored, class Wanted>
std::vector<Wanted> values_in(const FieldArray& array) {
  std::vector<Stored> values(array.bytes.size() / sizeof(Stored));
  std::ranges::copy(array.bytes, std::as_writable_bytes(std::span(values)).begin());
  return {values.begin(), values.end()};
}

}  // namespace

std::vector<std::string> field_names(std::size_t type, const RunInfo& run, bool with_groups) {
  SnapshotView view;
  view.has_groups = with_groups;
  std::vector<std::string> names;
  with_fields(type, run, view, [&](const auto& fields) {
    for (const auto& field : fields) names.push_back(field.info.name);
  });
  return names;
}

ParticleArrays::ParticleArrays(SnapshotView view, std::size_t type, const RunInfo& run, const Units& units,
                               tasks::Scheduler& scheduler)
    : view_(std::move(view)),
      type_(type),
      run_(run),
      units_(units),
      scheduler_(scheduler),
      firsts_(view_.cells.size() + 1) {
  scheduler.for_each({"arrays", 500}, view_.cells.size(), [&](std::size_t i, tasks::WorkerId) {
    firsts_[i + 1] = view_.count(view_.cells[i], type);
  });
  std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
}

template <class Particle, class Source>
FieldArray ParticleArrays::gather(const Field& field, const Source& source) const {
  const SnapshotValue convert{run_.units.to(units_, field.dimension), field.is_double, field.is_none(-1)};
  using Value = decltype(convert(std::invoke(source, Particle{})));
  FieldArray array{hdf5::element_of(Value{}), Untouched<std::byte>(size() * sizeof(Value))};
  const Parts wanted = parts_for(field);
  std::vector<CellOutput> scratch(scheduler_.workers(), {{}, {}, wanted, type_});
  scheduler_.for_each({"arrays", 10e3F}, view_.cells.size(), [&](std::size_t i, tasks::WorkerId worker) {
    if (firsts_[i] == firsts_[i + 1]) return;
    view_.fill(view_.cells[i], scratch[worker]);
    std::byte* next = &array.bytes[firsts_[i] * sizeof(Value)];
    for (Particle& particle : scratch[worker].all<Particle>()) {
      if (particle.type != type_) continue;
      make_ready_for_output(particle, wanted, run_.simulation_box);
      const Value value = convert(std::invoke(source, particle));
      std::memcpy(std::exchange(next, next + sizeof value), &value, sizeof value);
    }
  });
  return array;
}

FieldArray ParticleArrays::array(std::string_view name) const {
  std::optional<FieldArray> found;
  with_fields(type_, run_, view_, [&]<class Particle>(const std::vector<OutputField<Particle>>& fields) {
    for (const OutputField<Particle>& field : fields) {
      if (field.info.name != name) continue;
      found =
          std::visit([&](const auto& source) { return gather<Particle>(field.info, source); }, field.source);
    }
  });
  if (found) return std::move(*found);
  throw InputError("{} has no field {}. It has {}.", group_of(type_), excerpt(name),
                   fmt::join(names(), ", "));
}

std::vector<double> ParticleArrays::read(std::string_view name) const {
  const FieldArray found = array(name);
  if (found.element.scalar == hdf5::Scalar::u64) return values_in<std::uint64_t, double>(found);
  if (found.element.scalar == hdf5::Scalar::i64) return values_in<std::int64_t, double>(found);
  return values_in<double, double>(found);
}

std::vector<std::uint64_t> ParticleArrays::ids() const {
  return values_in<std::uint64_t, std::uint64_t>(array("ParticleIDs"));
}

}  // namespace starling::io
