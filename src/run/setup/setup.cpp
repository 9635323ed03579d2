#include "run/setup/setup.hpp"

#include <bit>
#include <filesystem>
#include <limits>
#include <numeric>
#include <set>
#include <stdexcept>
#include <utility>

#include "base/error.hpp"
#include "base/sort_unique.hpp"
#include "io/initial/paths.hpp"
#include "io/snapshot/fields.hpp"
#include "params/keys.hpp"
#include "physics/hydro/keys.hpp"
#include "physics/modules/list.hpp"
#include "run/restart/continuation.hpp"
#include "run/setup/box_limits.hpp"
#include "run/setup/cosmology_keys.hpp"
#include "run/setup/foreign_keys.hpp"
#include "run/setup/physics_keys.hpp"
#include "run/setup/potential_keys.hpp"

namespace starling::app {
namespace {

KeySection describe_constants() { return KeySection{.unread = {"mu_0"}}; }
const Section constants_section("PhysicalConstants", describe_constants);
const Key newton_key("PhysicalConstants:G", optional, "Newton's constant, in place of 6.6743e-8 in CGS",
                     positive);

const Key seed_key("Physics:random_seed", "0",
                   "Selects the random numbers of star formation, feedback and other modules", non_negative);

const Key run_name_key("MetaData:run_name", "Untitled simulation", "Written into snapshots and logs", {},
                       Restart::may_change);

const Key run_on_dump_key(
    "Snapshots:run_on_dump", "0",
    "After each snapshot, rank 0 runs a command in a shell and waits. A failure gets a warning");
const Key dump_command_key(
    "Snapshots:dump_command", required,
    "With `run_on_dump`: that command. The base name and the number are added as two quoted arguments");

KeySection describe_statistics() {
  return KeySection{.unread = {"rt_subcycles_file_name"}, .restart = Restart::may_change};
}
const Section statistics_section("Statistics", describe_statistics);
const Key statistics_file_key("Statistics:energy_file_name", "statistics",
                              "The log of conserved quantities. `.txt` is appended");
const Key timesteps_file_key("Statistics:timestep_file_name", "timesteps",
                             "The log of steps. `.txt` is appended");

std::string parameter_text(const Options& options, Faults& faults) {
  if (options.steered && options.steered->parameters) return *options.steered->parameters;
  std::string text;
  if (!faults.check([&] { text = read_text(options.parameter_file, "parameter file"); })) faults.raise();
  return text;
}

using CountedPiece = io::InitialFiles::CountedPiece;

/// Reads the input part by part, going on after a fault wherever the later parts still make sense.
class SetupReader {
 public:
  explicit SetupReader(const Options& options)
      : options_(options),
        memory_(options.steered ? options.steered->particles : nullptr),
        faults_(options.faults),
        parameters_(parameter_text(options, faults_), options.parameter_file, &faults_) {
    for (const std::string& text : options.overrides) {
      faults_.check([&] { parameters_.set(parse_override(text)); });
    }
    if (memory_)
      parameters_.set({"InitialConditions:file_name", io::InitialSettings::in_memory, "particles"});
    if (options.steered && parameters_.given("Snapshots:basename") == nullptr)
      parameters_.set({"Snapshots:basename", "snapshot", options.parameter_file});
  }

  /// All that does not depend on the initial conditions. Returns those of their pieces that this rank has
  /// checked.
  std::vector<CountedPiece> begin(const comm::World& world) {
    parameters_.expect_declared_keys();
    withdraw_unset_keys(parameters_);
    read_restarts();
    waived_ = refuse_missing_features(parameters_, options_, setup_.resumed.has_value(), faults_);
    read_background();
    read_particle_settings();
    if (world.size() == 1 || !has_files()) return {};
    return io::InitialFiles::count_share(setup_.initial, world.rank(), world.size());
  }

  Setup finish(std::span<const CountedPiece> counted) {
    read_origin(counted);
    read_fields();
    faults_.check([&] { check_box(parameters_, run_, setup_.origin.counts); }, has_box_ && faults_.empty());
    read_outputs();
    read_analysis();
    if (setup_.resumed && faults_.empty())
      setup_.resumed->edits = setup_.resumed->run.check_edits(parameters_, faults_);
    if (!faults_.empty()) {
      if (!options_.dry_run || setup_.resumed || !has_units_ || !has_time_ || !has_box_) faults_.raise();
      setup_.faults = faults_;
      return std::move(setup_);
    }

    run_.used = parameters_.used();
    for (const auto& [key, value] : run_.used) {
      if (find_key(key) == nullptr) throw std::logic_error(key + " is read, but not declared.");
    }
    run_.unused = parameters_.unused();
    for (std::string& warning : parameters_.unknown_keys()) setup_.warnings.push_back(std::move(warning));
    return std::move(setup_);
  }

 private:
  void read_restarts() {
    if (faults_.check([&] { setup_.restarts = RestartSettings::read(parameters_); })) {
      faults_.check([&] { setup_.resumed = find_checkpoint(setup_.restarts, options_, setup_.warnings); });
    }
    if (setup_.resumed) continue_from_checkpoint(parameters_, options_.cosmology, setup_.resumed->run);
  }

  /// What the rest is measured in and against.
  void read_background() {
    run_.name = parameters_.text(run_name_key);
    has_units_ = faults_.check([&] { run_.units = read_units(parameters_, "InternalUnitSystem"); });
    if (!has_units_) run_.units = cgs;
    run_.newton = parameters_.real(newton_key, {}, constants::newton.in(run_.units));
    run_.external_gravity = options_.external_gravity;
    run_.stars = options_.stars;

    const auto take_start = [&] {
      continue_from_file(parameters_, memory_.get(), options_.cosmology, run_.units, setup_.warnings);
    };
    const bool has_start = setup_.resumed || options_.restart || faults_.check(take_start, has_units_);
    has_time_ =
        has_start && faults_.check([&] { run_.time = read_time_span(parameters_, options_.cosmology); });
    if (!has_time_) run_.time = {.begin = 0.5, .end = 1};
    faults_.check([&] { read_step_limits(parameters_, options_.cosmology, run_.time); }, has_time_);
    if (!options_.cosmology) return parameters_.ignore("Cosmology");
    run_.cosmology.emplace();
    has_time_ &=
        faults_.check([&] { run_.cosmology = read_cosmology(parameters_, run_.units, run_.newton); });
    has_time_ =
        has_time_ && faults_.check([&] { check_expansion(parameters_, *run_.cosmology, run_.time.end); });
  }

  void read_particle_settings() {
    sph::HydroKeys keys;
    bool has_hydro = true;
    if (options_.hydro) {
      has_hydro = faults_.check([&] { keys = sph::read_hydro(parameters_, run_.units, options_.cosmology); });
      run_.hydro = keys.settings;
      run_.hydro->limiter = options_.limiter;
    } else {
      parameters_.ignore("SPH");
    }
    read_modules();

    io::InitialSettings& initial = setup_.initial;
    faults_.check([&] { initial = io::InitialSettings::read(parameters_, run_, keys.initial_energy); },
                  has_hydro && has_time_);
    const bool has_field = options_.self_gravity || options_.external_gravity;
    initial.wanted = {options_.hydro, has_field,      has_field,
                      false,          options_.stars, options_.galaxies.black_holes};
    initial.memory = memory_;
    initial.self_gravity = options_.self_gravity;
    initial.waived = waived_;
    if (run_.hydro && (!has_hydro || run_.hydro->eos->has_materials)) initial.waived.insert("materialids");
    if (has_files() && !memory_ &&
        !faults_.check([&] { initial.file = io::find_initial_file(initial.file); }))
      initial.file.clear();
  }

  [[nodiscard]] bool has_files() const {
    const bool has_particles = options_.hydro || options_.self_gravity || options_.external_gravity;
    return has_particles && !setup_.resumed && !setup_.initial.file.empty() && !options_.restart;
  }

  void read_origin(std::span<const CountedPiece> counted) {
    const io::InitialSettings& initial = setup_.initial;
    Origin& origin = setup_.origin;
    if (setup_.resumed) {
      origin = setup_.resumed->run.origin;
      has_box_ = true;
    } else {
      origin.box = Vec3d::all(std::numeric_limits<double>::max());
      has_box_ = has_files() && faults_.check([&] { survey(counted); });
      for (const std::string& fault : setup_.initial_files.omissions.listed()) faults_.add(fault);
      if (has_time_ && has_units_) {
        for (const std::string& fault : setup_.initial_files.contradictions.listed()) faults_.add(fault);
      }
    }
    run_.simulation_box = {origin.box, initial.periodic, origin.dimension};
    run_.shift = initial.shift;
    if (run_.hydro) run_.hydro->kernel = make_kernel(run_.hydro->kernel.name, run_.simulation_box.dimension);
  }

  /// A resumed run goes on without the modules whose sections it has passed over so far.
  [[nodiscard]] bool wants(const engine::Module& module) const {
    if (!parameters_.has_section(module.section) || waived_.contains(lower(module.section))) return false;
    if (module.needs_gas && !options_.hydro) return false;
    const auto is_its = [&](const auto& used) {
      return lower(used.first).starts_with(lower(module.section) + ':');
    };
    return !setup_.resumed || std::ranges::any_of(setup_.resumed->run.used, is_its) ||
           std::ranges::none_of(setup_.resumed->run.unused, is_its);
  }

  void read_modules() {
    engine::StepPlan& plan = *setup_.plan;
    if (parameters_.has(seed_key)) plan.seed = parameters_.integer(seed_key);
    // A run from a snapshot counts its steps from 0 again. With the same seed, its particles would draw the
    // same random numbers as in the first run.
    plan.seed ^= std::bit_cast<std::uint64_t>(run_.time.begin);
    if (run_.hydro) {
      sph::declare_fields(*run_.hydro, plan.schema);
      faults_.check(
          [&] { galaxies::add_physics(options_.galaxies, parameters_, run_, plan, setup_.warnings); },
          has_units_ && has_time_);
      warn_of_idle_floors(parameters_, run_.models.contains("Entropy floor"), setup_.warnings);
    }
    for (const std::span list : {modules::built_in(), std::span(options_.extension.modules)}) {
      for (const engine::Module* module : list) {
        if (wants(*module)) {
          faults_.check([&] { module->add(parameters_, run_.units, plan); });
        } else {
          parameters_.ignore(module->section);
        }
      }
    }
    faults_.check([&] { io::check_field_names(run_.hydro, plan.schema); });
    run_.schema = plan.schema;
    run_.has_sources = options_.external_gravity || !plan.conserves_energy() ||
                       (run_.hydro && (run_.hydro->min_energy > 0 || run_.models.contains("Entropy floor") ||
                                       run_.hydro->eos->holds_energy));
  }

  void survey(std::span<const CountedPiece> counted) {
    io::RunInfo run = run_;
    if (!has_time_) run.cosmology.reset();
    io::InitialSettings& initial = setup_.initial;
    const io::InitialFiles& files = setup_.initial_files =
        io::InitialFiles::survey(initial, run, setup_.warnings, counted);
    setup_.origin = {files.simulation_box.size, files.simulation_box.dimension, files.at_start,
                     io::read_metadata(initial)};
    if (files.has_box) return;

    // As a used key, this reaches checkpoints and snapshots, whose own box is a stand-in.
    parameters_.set({"InitialConditions:box_size", "0", initial.file.string()});
    initial.box = parameters_.list("InitialConditions:box_size", 1);
  }

  /// The particle types that there are decide which gravity keys are required.
  void read_fields() {
    if (options_.self_gravity) {
      faults_.check([&] { run_.gravity = read_gravity(parameters_, run_, setup_.origin.counts); });
    } else {
      parameters_.ignore("Gravity");
    }
    setup_.potential = options_.extension.field;
    if (!options_.external_gravity || options_.extension.field) return;
    SimulationBox domain = run_.simulation_box;
    if (setup_.initial.box == std::vector{0.0}) domain.size = {};  // Without a box, its middle is the origin.
    // Stars and black holes need one of the flags of gravity, even in a test that has no field.
    const bool may_be_none = options_.galaxies.has_stellar() && !options_.self_gravity;
    faults_.check([&] {
      const auto times =
          run_.cosmology ? std::nullopt : std::optional<DateRange>({run_.time.begin, run_.time.end});
      setup_.potential = read_potential(parameters_, run_.units, run_.newton, domain, may_be_none, times);
    });
  }

  /// Then that snapshot is there already, under its label.
  [[nodiscard]] bool starts_from_first_listed_snapshot() const {
    const io::OutputTimes& times = setup_.snapshot_times;
    if (!faults_.empty() || !times.has_labels() || times.date() != run_.time.begin) return false;
    std::filesystem::path path = setup_.snapshots.selections.at(times.selection()).path(times.label());
    std::error_code absent;
    return std::filesystem::equivalent(path, setup_.initial.file, absent) ||
           std::filesystem::equivalent(path.replace_extension(), setup_.initial.file.parent_path(), absent);
  }

  void read_outputs() {
    const auto read_times = [&](std::string_view section, io::OutputTimes& times) {
      if (options_.steered) return;
      faults_.check([&] { times = io::OutputTimes::read(parameters_, section, run_, setup_.warnings); },
                    has_time_);
    };
    read_times("Snapshots", setup_.snapshot_times);
    faults_.check([&] {
      setup_.snapshots =
          io::SnapshotSettings::read(parameters_, run_, setup_.snapshot_times, setup_.warnings);
    });
    if (starts_from_first_listed_snapshot()) setup_.snapshot_times.drop_first();
    if (parameters_.flag(run_on_dump_key)) setup_.dump_command = parameters_.text(dump_command_key);

    read_times("Statistics", setup_.statistics_times);
    faults_.check([&] {
      setup_.statistics_file = parameters_.text(statistics_file_key) + ".txt";
      setup_.timesteps_file = parameters_.text(timesteps_file_key) + ".txt";
      if (options_.galaxies.star_formation) setup_.star_formation_file = "SFR.txt";
      std::vector logs = setup_.logs();
      sort_unique(logs);
      if (logs.size() == setup_.logs().size()) return;
      parameters_.refuse(statistics_file_key,
                         "It must differ from Statistics:timestep_file_name, and both from the other logs.");
    });
  }

  void read_analysis() {
    faults_.check(
        [&] {
          setup_.groups = GroupOutput::read(parameters_, options_.groups, options_.galaxies.black_holes, run_,
                                            setup_.warnings);
        },
        has_time_);
    if (options_.power) {
      faults_.check([&] { setup_.power.emplace(parameters_, run_, setup_.snapshot_times, setup_.warnings); },
                    has_time_ && has_box_);
      return;
    }
    parameters_.ignore("PowerSpectrum");
    if (parameters_.flag("Snapshots:invoke_ps")) {
      faults_.check([&] { parameters_.refuse("Snapshots:invoke_ps", "That needs --power."); });
    }
  }

  const Options& options_;
  std::shared_ptr<const io::hdf5::Node> memory_;
  Faults faults_;
  Parameters parameters_;
  Setup setup_;
  std::set<std::string> waived_;
  io::RunInfo& run_ = setup_.run;
  bool has_units_ = false, has_time_ = false, has_box_ = false;  ///< If not, they are stand-ins.
};

}  // namespace

engine::PhysicsSettings Setup::physics() const {
  return {.simulation_box = run.simulation_box,
          .time = run.time,
          .hydro = run.hydro,
          .gravity = run.gravity,
          .cosmology = run.cosmology,
          .potential = potential,
          .plan = plan};
}

io::CheckpointLayout Setup::checkpoint_layout(int ranks) const {
  return restarts.layout(std::reduce(origin.counts.begin(), origin.counts.end()), ranks);
}

std::vector<std::string> Setup::logs() const {
  std::vector files{statistics_file, timesteps_file};
  if (star_formation_file) files.push_back(*star_formation_file);
  return files;
}

Setup read_setup(const Options& options, const comm::World& world) {
  std::optional<SetupReader> reader;
  std::vector<CountedPiece> counted;
  world.together([&] { counted = reader.emplace(options).begin(world); });
  counted = world.all_gather(counted);
  Setup setup;
  world.together([&] { setup = reader->finish(counted); });
  return setup;
}

}  // namespace starling::app
