#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "io/snapshot/arrays.hpp"
#include "run/run.hpp"

namespace starling::app {

/// A run that its caller advances, looks at and changes. Looking changes no bit of it.
///
/// Dates are times or, with cosmology, scale factors. They and all fields are in the units of the snapshots.
/// Members that are not const are collective, and an error that leaves the other ranks behind ends the job.
class SteeredRun {
 public:
  /// `options.steered` must be set.
  SteeredRun(const Options& options, comm::World world);

  [[nodiscard]] double date() const { return date_ * to_shown_date(); }
  [[nodiscard]] double end() const { return setup().run.time.end * to_shown_date(); }
  [[nodiscard]] const Setup& setup() const { return run_.setup(); }
  [[nodiscard]] const comm::World& world() const { return world_; }

  /// To the next moment at which some particle's step ends.
  void step();

  /// Steps towards `date`, and returns whether it is there. It stops short once `seconds` have passed.
  bool advance_to(double date, double seconds);

  /// Of all ranks, in the order of the ranks. The order changes with the particles.
  io::FieldArray read(std::size_t type, const std::string& name);

  /// All particles then start a new step, from the present.
  void write(std::size_t type, const std::string& name, std::span<const std::uint64_t> ids,
             std::span<const double> values);
  void add(SourceTerm term);

  void write_snapshot(const std::filesystem::path& path);
  void save(const std::filesystem::path& path);

 private:
  [[nodiscard]] double to_shown_date() const;
  [[nodiscard]] double scale_factor() const { return setup().run.cosmology ? date_ : 1; }
  [[nodiscard]] bool is_at_end() const { return date_ >= setup().run.time.end; }

  /// Runs `work`, after which a failure leaves the run of no further use.
  template <class Work>
  auto guarded(const Work& work);

  /// Computes the first forces, if that is still to do.
  const engine::Simulation& ready();

  /// Returns whether any rank `wants_pause`.
  bool take_step(const std::function<bool()>& wants_pause);

  /// Makes the present the start of a new simulation, which may be changed until it is next needed.
  engine::Start& reopen();

  io::SnapshotView view(bool with_groups, bool with_star_lengths);

  comm::World world_;
  Run run_;
  std::optional<engine::Start> start_;  ///< Kept until the first step of any length.
  bool has_begun_ = false;
  double date_ = 0;  ///< In internal units.
  std::optional<std::string> failure_;
};

}  // namespace starling::app
