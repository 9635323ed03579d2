#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "../arrays.hpp"
#include "about/versions.hpp"
#include "app/flags.hpp"
#include "run/cpu_share.hpp"
#include "run/steering/steered_run.hpp"

namespace {

namespace nb = nanobind;
using namespace starling;
using app::SteeredRun;
using bindings::Array;
using bindings::span_of;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

/// Its values are NumPy's from now on.
nb::ndarray<nb::numpy> to_numpy(io::FieldArray array) {
  const io::hdf5::Element element = array.element;
  const nb::dlpack::dtype type = element.scalar == io::hdf5::Scalar::u64   ? nb::dtype<std::uint64_t>()
                                 : element.scalar == io::hdf5::Scalar::i64 ? nb::dtype<std::int64_t>()
                                                                           : nb::dtype<double>();
  const std::array<std::size_t, 2> shape{array.bytes.size() / element.bytes(), element.columns};
  auto* const kept = new io::FieldArray(std::move(array));
  const nb::capsule owner(kept, [](void* values) noexcept { delete static_cast<io::FieldArray*>(values); });
  return {kept->bytes.data(), element.columns > 1 ? 2U : 1U, shape.data(), owner, nullptr, type};
}

app::Options options_from(std::vector<std::string> words, const comm::World& world) {
  const unsigned threads = app::CpuShare::measure(world).threads();
  std::vector<char*> arguments;
  arguments.reserve(words.size());
  for (std::string& word : words) arguments.push_back(word.data());
  app::Options options;
  world.together([&] {
    options = app::parse_options(static_cast<int>(arguments.size()), arguments.data(), threads, {});
    if (options.answer || options.dry_run || options.restart || options.restart_or_start ||
        options.last_step || options.records || options.scheduler.trace ||
        !options.selection_template.empty()) {
      throw InputError(
          "The flags may choose the physics, set keys and place the threads. The others are the "
          "program's alone. To restart, give `checkpoint`.");
    }
  });
  return options;
}

void construct(SteeredRun* self, std::vector<std::string> words, std::optional<std::string> parameters,
               const std::optional<nb::bytes>& particles, std::optional<std::filesystem::path> checkpoint,
               std::optional<int> communicator) {
  std::string image = particles ? std::string(particles->c_str(), particles->size()) : "";
  const nb::gil_scoped_release unlocked;
  const comm::World world = communicator ? comm::World::borrow(*communicator) : comm::World::alone();
  const auto lock = io::hdf5::lock_library();
  app::Options options = options_from(std::move(words), world);
  options.restart = checkpoint.has_value();
  app::Given& given =
      options.steered.emplace(app::Given{std::move(parameters), nullptr, std::move(checkpoint)});
  if (!image.empty())
    given.particles =
        std::make_shared<io::hdf5::Node>(io::hdf5::Node::read_image("particles", std::move(image)));
  new (self) SteeredRun(options, world);
}

/// Gets the active particles, the time, and the arrays of rates and steps to fill. Returns a fault, if any.
using Hook = std::function<std::optional<std::string>(
    const io::ParticleArrays*, double, nb::ndarray<nb::numpy, double>, nb::ndarray<nb::numpy, double>)>;

void add(SteeredRun& run, bool heats, int type, Hook hook) {
  const auto compute = [hook = std::move(hook)](const ParticleFields& active, double time,
                                                const SourceTerm::Rates& rates) {
    const nb::gil_scoped_acquire locked;
    const auto lent = [](std::span<double> values) {
      return nb::ndarray<nb::numpy, double>(values.data(), {values.size()}, nb::none());
    };
    if (const auto fault = hook(&dynamic_cast<const io::ParticleArrays&>(active), time, lent(rates.values),
                                lent(rates.longest_steps)))
      throw RunError(*fault);
  };
  run.add({heats ? SourceTerm::Kind::heating : SourceTerm::Kind::acceleration,
           static_cast<SourceTerm::Species>(type), compute});
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const std::exception& error, bool is_bad_input) {
    const nb::object kind =
        nb::module_::import_("starling.errors").attr(is_bad_input ? "InputError" : "RunError");
    PyErr_Format(kind.ptr(), "%s", error.what());  // Unlike PyErr_SetString, it takes broken UTF-8.
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const comm::SharedError& error) {
    raise(error, error.status() == 2);
  } catch (const InputError& error) {
    raise(error, true);
  } catch (const RunError& error) {
    raise(error, false);
  }
}

}  // namespace

NB_MODULE(_simulation, module) {
  nb::set_leak_warnings(false);  // A daemon thread keeps its simulation until the end.
  nb::register_exception_translator(translate);
  module.def("mpi_library", [] { return about::toolchain().mpi; });

  nb::class_<io::ParticleArrays>(module, "Particles")
      .def("names", &io::ParticleArrays::names)
      .def("read",
           [](const io::ParticleArrays& self, std::string_view name) { return to_numpy(self.array(name)); });

  const auto read = [](SteeredRun& self, std::size_t type, const std::string& name) {
    std::optional<nb::gil_scoped_release> unlocked(std::in_place);
    io::FieldArray array = self.read(type, name);
    unlocked.reset();
    return to_numpy(std::move(array));
  };
  const auto write = [](SteeredRun& self, std::size_t type, const std::string& name,
                        const Array<const std::uint64_t>& ids, const Array<const double>& values) {
    const nb::gil_scoped_release unlocked;
    self.write(type, name, span_of(ids), span_of(values));
  };
  const auto names = [](const SteeredRun& self, std::size_t type) {
    return io::field_names(type, self.setup().run, self.setup().groups.has_value());
  };
  const auto other_names = [](const SteeredRun& self) {
    std::vector<std::string> all;
    for (const Field& field : self.setup().run.schema.fields())
      all.insert(all.end(), {field.name, field.other_name});
    return all;
  };
  nb::class_<SteeredRun>(std::move(module), "Run")
      .def("__init__", construct, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none(),
           nb::arg().none())
      .def("date", &SteeredRun::date)
      .def("end", &SteeredRun::end)
      .def("expands", [](const SteeredRun& self) { return self.setup().run.cosmology.has_value(); })
      .def("warnings", [](const SteeredRun& self) { return self.setup().warnings; })
      .def("names", names)
      .def("added_names", other_names)
      .def("step", &SteeredRun::step, Unlocked())
      .def("advance_to", &SteeredRun::advance_to, Unlocked())
      .def("read", read)
      .def("write", write)
      .def("add", add)
      .def("write_snapshot", &SteeredRun::write_snapshot, Unlocked())
      .def("save", &SteeredRun::save, Unlocked());
}
