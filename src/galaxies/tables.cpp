#include "galaxies/tables.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "base/error.hpp"

namespace starling::galaxies {

Axis::Axis(std::vector<double> points, std::string_view name) : points_(std::move(points)) {
  const auto is_amiss = [](double a, double b) { return !(a < b); };
  if (points_.size() < 2 || std::ranges::adjacent_find(points_, is_amiss) != points_.end())
    throw InputError("{} must have two values or more, in rising order.", name);
  per_unit_ = static_cast<double>(size() - 1) / (back() - front());
}

io::hdf5::Node TableFile::open(const std::string& name) const {
  if (!has(name)) throw InputError("{} lacks the dataset {}.", file_.name(), name);
  return file_.open(name);
}

void TableFile::expect(const std::string& name, const Shape& shape) const {
  const io::hdf5::Node dataset = open(name);
  if (dataset.shape() == shape) return;
  throw InputError("{} has the shape ({}), but should have ({}).", dataset.name(),
                   fmt::join(dataset.shape(), ", "), fmt::join(shape, ", "));
}

std::vector<double> TableFile::read(const std::string& name, const Shape& shape,
                                    std::optional<std::uint64_t> row) const {
  expect(name, shape);
  std::vector<double> values;
  open(name).read({row.value_or(0), row ? 1 : shape.front()}, values);
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
    throw InputError("{} has a value that is not finite.", open(name).name());
  return values;
}

std::vector<double> TableFile::read_list(const std::string& name) const {
  constexpr std::uint64_t longest = 100'000;
  const Shape shape = open(name).shape();
  if (shape.size() != 1 || shape[0] == 0 || shape[0] > longest)
    throw InputError("{} must be a list of 1 to {} numbers.", open(name).name(), longest);
  return read(name, shape);
}

double TableFile::read_number(const std::string& name) const {
  const double number = open(name).only_value();
  if (!std::isfinite(number)) throw InputError("{} is not finite.", open(name).name());
  return number;
}

std::vector<double> TableFile::read_logarithms(const std::string& name, const Shape& shape) const {
  std::vector<double> values = read(name, shape);
  for (double& value : values) {
    if (value <= 0) throw InputError("{} has a value that is not positive.", open(name).name());
    value = std::log10(value);
  }
  return values;
}

Axis TableFile::log_axis(const std::string& name) const {
  return {read_logarithms(name, {read_list(name).size()}), open(name).name()};
}

void read_tables(const SectionKeys& keys, std::string_view name,
                 const std::function<void(const std::filesystem::path&)>& read) {
  const std::string path = keys.text(name);
  try {
    read(path);
  } catch (const InputError& error) {
    keys.refuse(name, fmt::format("{} Give the path of whole tables. `starling-tools tables` makes some.",
                                  error.what()));
  }
}

}  // namespace starling::galaxies
