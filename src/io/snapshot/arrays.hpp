#pragma once

#include <string>
#include <vector>

#include "base/untouched.hpp"
#include "io/files/hdf5.hpp"
#include "io/output.hpp"
#include "io/run_info.hpp"
#include "starling/simulation.hpp"
#include "tasks/scheduler.hpp"

namespace starling::io {

/// The values that a snapshot would have, each widened to 64 bits.
struct FieldArray {
  hdf5::Element element;
  Untouched<std::byte> bytes;
};

/// The names of a type's datasets in a snapshot of the run.
std::vector<std::string> field_names(std::size_t type, const RunInfo& run, bool with_groups);

/// This rank's particles of one type, in the order of a run's view, as arrays in memory.
class ParticleArrays final : public ParticleFields {
 public:
  ParticleArrays(SnapshotView view, std::size_t type, const RunInfo& run, const Units& units,
                 tasks::Scheduler& scheduler);

  /// Throws an InputError if there is no such field.
  [[nodiscard]] FieldArray array(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> names() const { return field_names(type_, run_, view_.has_groups); }

  /// Of the view's cell with this index.
  [[nodiscard]] std::size_t first_row(std::size_t index) const { return firsts_[index]; }

  [[nodiscard]] std::size_t size() const override { return firsts_.back(); }
  [[nodiscard]] std::vector<double> read(std::string_view name) const override;
  [[nodiscard]] std::vector<std::uint64_t> ids() const override;

 private:
  template <class Particle, class Source>
  FieldArray gather(const Field& field, const Source& source) const;

  SnapshotView view_;
  std::size_t type_;
  const RunInfo& run_;
  Units units_;
  tasks::Scheduler& scheduler_;
  std::vector<std::size_t> firsts_;  ///< The first row of each of the view's cells, and then the total.
};

}  // namespace starling::io
