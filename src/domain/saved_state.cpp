#include "domain/saved_state.hpp"

namespace starling::engine {
namespace {

void list_fields(auto& saved, auto& file, std::uint64_t version) {
  file("Time/StepsTaken", saved.steps);
  file("Time/Tick", saved.present.tick);
  file("Time/Time", saved.time);
  file("Time/LongestBin", saved.longest);
  file("Tree/SmoothingLengthLimit", saved.h_limit);
  file("Tree/DriftSinceRebuild", saved.present.since_rebuild);
  file("Tree/LostUpdates", saved.lost_updates);
  file("Tree/Low", saved.root.low);
  file("Tree/High", saved.root.high);
  file("Tree/RefreshedTick", saved.refreshed);
  file("Tree/HorizonTick", saved.horizon);
  if (version == 2) return;  // It is in the user's units.
  file("Tree/WidestSoftening", saved.widest_softening);
  file("Tree/NextParticleID", saved.next_id);
  file("Tree/MostGradHCorrection", saved.most_correction);
  file("WorkingUnits/Mass", saved.units.mass);
  file("WorkingUnits/Length", saved.units.length);
  file("WorkingUnits/Time", saved.units.time);
}

}  // namespace

void SavedState::write(io::CheckpointWriter& file) const { list_fields(*this, file, io::checkpoint_version); }

SavedState SavedState::read(io::CheckpointReader& file, const comm::World& world) {
  SavedState saved;
  world.together([&] { list_fields(saved, file, file.version()); });
  return saved;
}

}  // namespace starling::engine
