#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "io/files/hdf5.hpp"
#include "io/refusal.hpp"
#include "run/outputs/group_output.hpp"

namespace starling::app {
namespace {

using io::is_refused_with;
using testing::ElementsAre;
using testing::IsEmpty;

/// Dark matter of mass 2 is a length 2 apart, and 1 if the baryons are in it too.
constexpr CosmologySettings universe{.cdm = 0.125, .baryons = 0.875, .critical_density = 2};

io::RunInfo expanding_run() {
  io::RunInfo run;
  run.cosmology = universe;
  return run;
}

Parameters keys(const std::string& more = "") {
  return {
      "Snapshots:\n invoke_fof: 1\nFOF:\n basename: catalogues_" + std::to_string(comm::World().size()) +
          "/fof\n min_group_size: 2\n linking_length_ratio: 0.2\n linking_types: [0, 1, 0, 0, 0, 0, 0]\n" +
          more,
      "test.yml"};
}

constexpr const char* no_attaching = " attaching_types: [0, 0, 0, 0, 0, 0, 0]\n";

/// On the last rank, in a row: three particles 0.125 apart, and two 0.25 apart.
io::SnapshotView five_particles() {
  const comm::World world;
  io::SnapshotView view;
  if (world.rank() == world.size() - 1) view.cells = {0};
  view.fill = [](std::uint32_t, io::CellOutput& out) {
    out = {};
    for (const double x : {1.0, 1.125, 1.25, 5.0, 5.25}) {
      io::BodyOutput& body = out.collisionless.emplace_back();
      body.position = {x, 1, 1};
      body.id = out.collisionless.size();
      body.mass = 2;
      body.type = 1;
    }
  };
  return view;
}

/// A dataset of the catalogue that the keys make, in a mass unit of 4 internal ones.
std::vector<double> written(Parameters parameters, bool with_gas, const std::string& dataset) {
  const comm::World world;
  tasks::Scheduler scheduler;
  Warnings warnings;
  io::RunInfo run = expanding_run();
  run.name = "test";
  if (with_gas) run.hydro.emplace();
  run.simulation_box = {Vec3d::all(8), true};
  const GroupOutput output = GroupOutput::read(parameters, true, false, run, warnings).value();
  output.prepare(world);
  EXPECT_TRUE(output.write(five_particles(), "0003", run, {.mass = 4}, world, scheduler).has_groups);

  std::vector<double> values;
  if (world.rank() == 0) {
    const auto file = io::hdf5::Node::read_file(parameters.text("FOF:basename") + "_0003.hdf5");
    const auto count = static_cast<std::uint64_t>(file.open("Header").numbers("NumGroups_Total").at(0));
    if (count > 0) file.open("Groups/" + dataset).read({0, count}, values);
  }
  world.broadcast(values);
  return values;
}

TEST(GroupOutput, LengthFollowsFromTheMeanSeparation) {
  EXPECT_THAT(written(keys(no_attaching), false, "Sizes"), ElementsAre(3));
  EXPECT_THAT(written(keys(no_attaching), true, "Sizes"), ElementsAre(3, 2));
}

TEST(GroupOutput, AnAbsoluteLengthWinsAndMayLeaveNoGroups) {
  EXPECT_THAT(written(keys(std::string(no_attaching) + " absolute_linking_length: 0.1"), true, "Sizes"),
              IsEmpty());
}

TEST(GroupOutput, ValuesAreInTheUnitsOfTheFile) {
  EXPECT_THAT(written(keys(no_attaching), true, "Masses"), ElementsAre(1.5, 1));
  EXPECT_THAT(written(keys(no_attaching), true, "Centres"), ElementsAre(1.125, 1, 1, 5.125, 1, 1));
}

TEST(GroupOutput, TheFlagAloneAsksForTheKeysOfTheSearch) {
  const auto reading = [] {
    Parameters parameters("", "test.yml");
    Warnings warnings;
    GroupOutput::read(parameters, true, false, expanding_run(), warnings);
  };
  EXPECT_THAT(reading, is_refused_with("FOF:"));
}

TEST(GroupOutput, RefusalsNameTheCause) {
  const auto reading = [](const std::string& more, bool requested = true) {
    return [=] {
      Parameters parameters = keys(more);
      Warnings warnings;
      GroupOutput::read(parameters, requested, false, {}, warnings);
    };
  };
  EXPECT_THAT(reading(no_attaching, false), is_refused_with("needs --fof"));
  EXPECT_THAT(reading(no_attaching), is_refused_with("without --cosmology"));
  EXPECT_THAT(reading(""), is_refused_with("seven switches"));
  EXPECT_THAT(reading(" attaching_types: [0, 1, 0, 0, 0, 0, 0]"), is_refused_with("both link and attach"));
  EXPECT_THAT(reading(" seed_black_holes_enabled: 1"), is_refused_with("--black-holes"));
}

}  // namespace
}  // namespace starling::app
