#include "solvers/coulomb_command/files.hpp"

#include <fmt/ranges.h>

#include "base/error.hpp"
#include "io/files/atomic_file.hpp"
#include "io/files/hdf5.hpp"
#include "solvers/coulomb/tree.hpp"

namespace starling::coulomb {
namespace {

using Shape = std::vector<std::uint64_t>;

io::hdf5::Node open_dataset(const io::hdf5::Node& file, const std::string& name) {
  if (!file.has(name))
    throw InputError("{} has no /{}. It needs /positions (N x 3) and /charges (N).", file.name(), name);
  return file.open(name);
}

}  // namespace

Input read_input(const std::filesystem::path& path) {
  const auto file = io::hdf5::Node::read_file(path);
  const io::hdf5::Node positions = open_dataset(file, "positions"), charges = open_dataset(file, "charges");
  const std::uint64_t count = positions.shape().empty() ? 0 : positions.shape()[0];
  if (positions.shape() != Shape{count, 3} ||
      (charges.shape() != Shape{count} && charges.shape() != Shape{count, 1})) {
    throw InputError("{}: /positions has the shape ({}) and /charges ({}). They must be (N, 3) and (N).",
                     file.name(), fmt::join(positions.shape(), ", "), fmt::join(charges.shape(), ", "));
  }
  if (count > Tree::most_charges)
    throw InputError("{} has {} charges, and the limit is 10^8.", file.name(), count);
  Input input;
  positions.read({0, count}, input.positions);
  charges.read({0, count}, input.charges);
  return input;
}

void write_output(const std::filesystem::path& path, const Output& output) {
  io::AtomicFile atomic_file(path);
  auto file = io::hdf5::Node::create_file(atomic_file.path());
  const io::hdf5::Rows rows{0, output.potential.size()};
  const auto write = [&](const char* name, unsigned columns, const std::vector<double>& values) {
    file.add_dataset(name, {io::hdf5::Scalar::f64, columns}, rows.count).write(rows, values.data());
  };
  write("potential", 1, output.potential);
  write("field", 3, output.field);
  write("force", 3, output.force);
  file.set("energy", output.energy);
  file.close();
  atomic_file.publish();
}

}  // namespace starling::coulomb
