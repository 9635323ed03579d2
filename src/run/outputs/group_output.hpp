#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "analysis/groups/friends.hpp"
#include "base/physics.hpp"
#include "comm/world.hpp"
#include "io/output.hpp"
#include "io/output_times.hpp"
#include "io/run_info.hpp"
#include "params/parameters.hpp"
#include "tasks/scheduler.hpp"

namespace starling::app {

/// The friends-of-friends catalogue that goes with each snapshot.
class GroupOutput {
 public:
  /// Empty without --fof (`requested`), with which Snapshots:invoke_fof must agree unless the groups seed
  /// black holes.
  static std::optional<GroupOutput> read(Parameters& parameters, bool requested, bool with_black_holes,
                                         const io::RunInfo& run, Warnings& warnings);

  /// When groups get black holes, and from what mass on.
  struct SeedRule {
    io::OutputTimes times;
    double least_mass;
  };
  [[nodiscard]] const std::optional<SeedRule>& seeding() const { return seeding_; }
  [[nodiscard]] bool has_catalogues() const { return has_catalogues_; }

  /// Collective.
  [[nodiscard]] groups::Found find(const io::SnapshotView& view, const io::RunInfo& run,
                                   const comm::World& world, tasks::Scheduler& scheduler) const;

  /// The same, with all that a catalogue holds.
  [[nodiscard]] groups::Found find_haloes(const io::SnapshotView& view, const io::RunInfo& run,
                                          const comm::World& world, tasks::Scheduler& scheduler) const;

  /// Makes the folder and checks that it can be written to. Collective.
  void prepare(const comm::World& world) const;

  /// Writes the catalogue, in `units`, and returns the snapshot view with its group IDs, for the snapshot.
  /// Collective.
  [[nodiscard]] io::SnapshotView write(const io::SnapshotView& view, const std::string& label,
                                       const io::RunInfo& run, const Units& units, const comm::World& world,
                                       tasks::Scheduler& scheduler) const;

  [[nodiscard]] std::filesystem::path path(const std::string& label) const;

 private:
  std::string stem_;
  bool has_catalogues_ = true;
  std::optional<SeedRule> seeding_;
  groups::Settings settings_;

  /// If `settings_` has no length, it is this share of the separation that dark matter has at this density.
  double length_ratio_ = 0, mean_density_ = 0;
};

}  // namespace starling::app
