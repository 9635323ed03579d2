#include "io/initial/particles.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>
#include <span>
#include <type_traits>

#include "base/error.hpp"
#include "io/initial/geometry.hpp"
#include "io/initial/matter.hpp"
#include "io/initial/particle_ids.hpp"
#include "io/initial/scale.hpp"

namespace starling::io {
namespace {

using hdf5::Node;

/// Particles read at once: it bounds the memory that reading takes beside the particles themselves.
constexpr std::uint64_t piece_size = 1U << 15U;

/// Calls store(particle, values) with each particle's `columns` values. The first is number `first` in the
/// file.
template <class Value, class Particle, class Store>
void read_each(const Node& dataset, std::uint64_t columns, std::uint64_t first, std::span<Particle> particles,
               Store store) {
  const std::uint64_t rows_each = dataset.shape().size() == 1 ? columns : 1;
  std::vector<Value> values;
  for (std::uint64_t done = 0; done < particles.size(); done += piece_size) {
    const std::uint64_t count = std::min(piece_size, particles.size() - done);
    dataset.read({(first + done) * rows_each, count * rows_each}, values);
    for (std::uint64_t i = 0; i < count; ++i) store(particles[done + i], &values[i * columns]);
  }
}

enum class Sign : std::uint8_t { any, non_negative, positive };

/// Turns the values of one field into internal units, and refuses those that no particle can have.
template <class T>
struct Converter {
  std::string field;
  double factor = 1;
  Sign sign = Sign::any;
  double most = std::numeric_limits<T>::max();

  T operator()(double value, const auto& owner) const {
    const auto result = static_cast<T>(value * factor);
    const bool signed_right = sign == Sign::any || value > 0 || (sign == Sign::non_negative && value == 0);
    if (std::abs(result) <= most && signed_right && (sign != Sign::positive || result > 0)) return result;
    const std::string_view reason = !std::isfinite(value) ? "It must be finite."
                                    : signed_right
                                        ? "That is out of range beside the other particles' values."
                                    : sign == Sign::positive ? "It must be positive."
                                                             : "It must not be negative.";
    throw InputError("{} has the value {} for the particle with ID {}. {}", field, value, owner.id, reason);
  }

  Vec3<T> operator()(const double* values, const auto& owner) const {
    return {(*this)(values[0], owner), (*this)(values[1], owner), (*this)(values[2], owner)};
  }
};

struct Reader {
  const InitialSettings& settings;
  const InitialFiles& files;
  const RunInfo& run;
  Faults& faults;
  WorkingUnits units{};
  double range = std::numeric_limits<double>::max();  ///< Of positions and speeds, in those units.

  /// A bad value ends the reading of its dataset alone.
  void read_values(const Node& dataset, std::uint64_t columns, std::uint64_t first, auto particles,
                   auto store) const {
    faults.check([&] { read_each<double>(dataset, columns, first, particles, store); });
  }

  /// From internal to working units.
  [[nodiscard]] double factor(const Dimension& dimension) const {
    return Units().to(Units().times(units), dimension);
  }

  /// Reads the particles from number `first` on, in a group that has `size` of them. Their IDs come first,
  /// so that any other fault can name its particle.
  template <class Particle>
  void read_group(const Node& group, std::size_t type, std::uint64_t size, std::uint64_t first,
                  std::span<Particle> particles) const {
    using Real = decltype(Particle::mass);
    const Factors& to_internal = files.factors.at(type);
    const bool is_gas = type == gas_type && settings.reads_gas();
    if (!settings.remap_ids) {
      read_each<std::uint64_t>(group.open("ParticleIDs"), 1, first, particles,
                               [](Particle& p, const std::uint64_t* id) { p.id = *id; });
    }

    const Node positions = group.open("Coordinates");
    const Converter<double> position{positions.name(), to_internal.length * factor(dimensions::length),
                                     Sign::any, range};
    read_values(positions, 3, first, particles,
                [&](Particle& p, const double* x) { p.position = position(x, p); });

    const Node velocities = group.open("Velocities");
    const Converter<Real> velocity{velocities.name(), to_internal.velocity * factor(dimensions::velocity),
                                   Sign::any, range};
    if (const auto shape = velocities.shape();
        shape.front() == 3 * size || (shape.size() == 2 && shape[1] == 3)) {
      read_values(velocities, 3, first, particles,
                  [&](Particle& p, const double* v) { p.velocity = velocity(v, p); });
    } else {
      read_values(velocities, 1, first, particles, [&](const Particle& p, const double* v) {
        if (*v == 0) return;
        throw InputError("{} has the one value {} for the particle with ID {}, but should have three.",
                         velocities.name(), *v, p.id);
      });
    }

    const bool needs_mass = is_gas || (settings.generate_gas && settings.type_map.at(type) == dark_type);
    const Converter<Real> mass{group.name() + '/' + masses_name(group),
                               to_internal.mass * factor(dimensions::mass),
                               needs_mass ? Sign::positive : Sign::non_negative};
    if (group.has(masses_name(group))) {
      read_values(group.open(masses_name(group)), 1, first, particles,
                  [&](Particle& p, const double* m) { p.mass = mass(*m, p); });
    } else {
      for (Particle& p : particles) p.mass = mass(files.mass_table.at(type), p);
    }

    if constexpr (requires { &Particle::energy; }) {
      if (is_gas) read_energies(group, first, particles);
    }
  }

  /// The schema's fields, for the particles `into` a table.
  template <class Particle>
  void read_fields(const Node& group, const Factors& factors, std::uint64_t size, std::uint64_t first,
                   Table<Particle>& table, std::span<Particle> into) const {
    for (const Schema::Entry& field : run.schema.fields()) {
      if (field.input == Input::none || !field.is_of(Particle::species, into.front().type)) continue;
      const bool is_limited = files.form.limited_viscosity && field.member == &GasParticle::viscosity;
      std::string name = is_limited ? "ViscosityParameters" : field.name;
      if (!field.other_name.empty() && !group.has(name) && group.has(field.other_name))
        name = field.other_name;
      if (!group.has(name)) {
        if (field.input == Input::always)
          faults.add(
              fmt::format("{} lacks the dataset {}, which the parameter file asks for.", group.name(), name));
        continue;
      }
      const Node dataset = group.open(name);
      const std::uint64_t columns = field.form == Form::id ? 1 : field.width();
      if (!holds(dataset.shape(), size, columns)) {
        faults.add(fmt::format("{} must have {} for each of the {} particles.", dataset.name(),
                               columns > 1 ? fmt::format("{} values", columns) : "one value", size));
        continue;
      }
      if (field.form == Form::id) {
        faults.check([&] {
          read_each<std::uint64_t>(dataset, 1, first, into, [&](Particle& p, const std::uint64_t* id) {
            store_id(*id, &field.in(table, &p - table.data()));
          });
        });
        continue;
      }
      Dimension powers = field.dimension;
      if (field.member == &GasParticle::density) powers.length = -files.simulation_box.dimension;
      const double to_internal = std::pow(factors.mass, powers.mass) *
                                 std::pow(factors.length, powers.length + powers.time) *
                                 std::pow(factors.velocity, -powers.time);
      const bool is_internal = field.other_name_has_no_unit && name == field.other_name;
      const Converter<float> value{dataset.name(), (is_internal ? 1 : to_internal) * factor(powers),
                                   field.may_be_negative ? Sign::any : Sign::non_negative};
      read_values(dataset, columns, first, into, [&](Particle& p, const double* values) {
        float* stored = &field.in(table, &p - table.data());
        for (const double x : std::span(values, columns)) {
          if (const std::string fault = field.fault_of ? field.fault_of(x) : ""; !fault.empty())
            throw InputError("{} has the value {} for the particle with ID {}. {}", dataset.name(), x, p.id,
                             fault);
          *stored++ = field.is_none(x) ? static_cast<float>(-factor(powers)) : value(x, p);
        }
      });
    }
  }

  template <class Particle>
  void read_energies(const Node& group, std::uint64_t first, std::span<Particle> gas) const {
    using Real = decltype(Particle::energy);
    if (settings.energy) {
      const Converter<Real> energy{"The energy of SPH:initial_temperature", 1 / units.specific_energy()};
      faults.check([&] {
        for (Particle& p : gas) p.energy = energy(*settings.energy, p);
      });
      return;
    }
    const Node energies = open_energies(group);
    const Dimension dimension = files.form.entropy
                                    ? dimensions::entropy(run.hydro->gamma, files.simulation_box.dimension)
                                    : dimensions::specific_energy;
    const Converter<Real> energy{energies.name(), files.factors[gas_type].energy * factor(dimension),
                                 Sign::non_negative};
    read_values(energies, 1, first, gas, [&](Particle& p, const double* u) { p.energy = energy(*u, p); });
  }

  /// The particles of a type are numbered through all the files, and each rank reads one stretch of them.
  template <class Particle>
  void add_share(std::size_t type, const comm::World& world, Table<Particle>& all) const {
    const std::uint64_t total = files.totals.at(type);
    const auto boundary = [&](std::uint64_t rank) {
      const std::uint64_t ranks = world.size();
      return rank * (total / ranks) + std::min(rank, total % ranks);
    };
    const std::uint64_t begin = boundary(world.rank());
    const std::uint64_t end = boundary(world.rank() + 1);
    const double after_replication = static_cast<double>(end - begin) * files.copies;
    if (after_replication > std::numeric_limits<std::int32_t>::max()) {
      throw InputError("{} would put {:.0f} particles on one rank, which holds under 2^31. Use more ranks.",
                       settings.file.string(), after_replication);
    }

    add_stretch(type, begin, end, all);
  }

  /// The first particles of each type. Their faults are left for the reading proper to find.
  [[nodiscard]] std::vector<SampledParticle> sample() const {
    constexpr std::uint64_t sample_size = 1024;
    std::vector<SampledParticle> all;
    for (std::size_t type = 0; type < type_names.size(); ++type)
      add_stretch(type, 0, std::min(files.totals.at(type), sample_size), all);
    if (std::ranges::all_of(all, [](const SampledParticle& p) { return p.mass == 0; }))
      all.front().mass = first_mass();
    return all;
  }

  /// The first that is above 0, for a file that starts with tracers. It is 0 if there is none.
  [[nodiscard]] double first_mass() const {
    std::vector<double> masses;
    for (const auto& [path, counts] : files.files) {
      for (std::size_t type = 0; type < counts.size(); ++type) {
        if (counts.at(type) == 0) continue;
        const Node group = settings.open(path).open(group_of(type));
        for (std::uint64_t done = 0; done < counts.at(type) && group.has("Masses"); done += piece_size) {
          group.open("Masses").read({done, std::min(piece_size, counts.at(type) - done)}, masses);
          const auto found = std::ranges::find_if(masses, [](double m) { return m > 0 && std::isfinite(m); });
          if (found != masses.end()) return *found * files.factors.at(type).mass;
        }
      }
    }
    return 0;
  }

  template <class Many, class Particle = typename Many::value_type>
  void add_stretch(std::size_t type, std::uint64_t begin, std::uint64_t end, Many& all) const {
    constexpr bool is_sample = std::is_same_v<Particle, SampledParticle>;
    if constexpr (is_sample) {
      all.resize(all.size() + (end - begin));
    } else {
      run.schema.grow(all, end - begin, units);
    }
    const std::span<Particle> particles = std::span(all).last(end - begin);
    std::uint64_t id = std::reduce(files.totals.begin(), files.totals.begin() + type, begin);
    for (Particle& p : particles) {
      p.id = ++id;
      p.type = static_cast<Type>(settings.type_map.at(type));
    }

    std::uint64_t file_begin = 0;
    for (const auto& [path, counts] : files.files) {
      const std::uint64_t from = std::max(begin, file_begin);
      const std::uint64_t to = std::min(end, file_begin + counts.at(type));
      if (from < to) {
        const Node group = settings.open(path).open(group_of(type));
        const std::span<Particle> some = particles.subspan(from - begin, to - from);
        read_group(group, type, counts.at(type), from - file_begin, some);
        if constexpr (!is_sample)
          read_fields(group, files.factors.at(type), counts.at(type), from - file_begin, all, some);
      }
      file_begin += counts.at(type);
    }
  }
};

/// Tiles the box `times` times along each axis in use. The IDs of each copy are `id_stride` above the last
/// one's.
template <class Particle>
void replicate(Table<Particle>& particles, int times, const InitialFiles& files, double length_unit,
               std::uint64_t id_stride) {
  const std::size_t originals = particles.size();
  particles.reserve(originals * files.copies);
  for (int copy = 1; copy < files.copies; ++copy) {
    Vec3d offset;
    for (int axis = files.simulation_box.dimension - 1, rest = copy; axis >= 0; --axis, rest /= times) {
      offset[axis] = rest % times * files.tile[axis] / length_unit;
    }
    for (std::size_t i = 0; i < originals; ++i) {
      Particle& p = particles.duplicate(i);
      p.position += offset;
      p.id += copy * id_stride;
    }
  }
}

/// Those of all ranks, but only the first for each dataset.
Faults gather(const Faults& mine, const comm::World& world) {
  std::vector<char> text;
  for (const std::string& fault : mine.listed()) std::ranges::copy(fault + '\n', std::back_inserter(text));
  text = world.all_gather(text);
  Faults all;
  std::set<std::string_view> datasets;
  for (const std::string_view fault : lines_of({text.data(), text.size()})) {
    if (datasets.insert(fault.substr(0, fault.rfind(" has the "))).second) all.add(fault);
  }
  return all;
}

}  // namespace

InitialParticles read_particles(const InitialSettings& settings, const InitialFiles& files,
                                const RunInfo& run, const comm::World& world) {
  std::vector<WorkingUnits> chosen;
  world.together([&] {
    Faults ignored;
    if (world.rank() == 0)
      chosen = {choose_working_units(Reader{settings, files, run, ignored}.sample(), files.form, run)};
  });
  world.broadcast(chosen);
  const WorkingUnits& units = chosen.front();

  Faults faults;
  const Reader reader{settings, files, run, faults, units, WorkingUnits::range};
  Particles particles;
  world.together([&] {
    if (settings.reads_gas()) reader.add_share(gas_type, world, particles.gas());
    for (std::size_t type = settings.reads_gas() ? 1 : 0; type < type_names.size(); ++type) {
      const bool is_stellar =
          run.schema.has_stellar() && settings.type_map.at(type) >= static_cast<int>(star_type);
      is_stellar ? reader.add_share(type, world, particles.stellar())
                 : reader.add_share(type, world, particles.collisionless());
    }
  });
  faults = gather(faults, world);
  const bool has_positions = std::ranges::none_of(faults.listed(), [](const std::string& fault) {
    return fault.find("/Coordinates") != std::string::npos;
  });
  try {
    if (!settings.remap_ids) refuse_repeated_ids(particles, settings.file.string(), world);
    if (has_positions) check_geometry(particles, units.length, settings, files, world, faults);
  } catch (const comm::SharedError& error) {
    if (error.status() != 2) throw;
    faults.add(error.what());
  }
  world.together([&] { faults.raise(); });
  if (settings.generate_gas) world.together([&] { generate_gas(particles, units, run, *settings.energy); });

  if (const int times = settings.replicate; times > 1) {
    const std::uint64_t stride = id_stride(particles, files.copies, world);
    world.together([&] {
      for_each_species([&](auto& table) { replicate(table, times, files, units.length, stride); }, particles);
    });
  }
  for (std::size_t i = 0; i < particles.size(); ++i) {
    Body& p = particles[i];
    p.position =
        space::wrap(files.simulation_box, p.position * units.length + settings.shift) * (1 / units.length);
    for (int axis = files.simulation_box.dimension; axis < 3; ++axis) p.position[axis] = p.velocity[axis] = 0;
  }
  if (run.cosmology && run.gravity) check_omegas(particles, units, run, world);
  return {std::move(particles), units};
}

}  // namespace starling::io
