// Reads the materials' text files.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <fstream>
#include <iterator>
#include <limits>
#include <sstream>
#include <string>

#include "base/error.hpp"
#include "physics/eos/planetary/materials.hpp"

namespace starling::eos {
namespace {

/// The numbers of a file, one after another. Comments are passed over, as is a header of so many lines.
class NumberStream {
 public:
  NumberStream(const std::filesystem::path& path, int header_lines)
      : name_(path.string()), file_(path), header_lines_(header_lines) {
    if (!file_ || std::filesystem::is_directory(path)) throw InputError("{} cannot be opened.", name_);
    bytes_ = std::filesystem::file_size(path);
  }

  /// No number beyond single precision is taken, unless it `saturates`.
  float next(bool saturates = false) {
    if (!advance()) throw fault("ends too early");
    double value = 0;
    const char* start = rest_.data() + (rest_.front() == '+' ? 1 : 0);
    const auto [end, error] = std::from_chars(start, rest_.data() + rest_.size(), value);
    constexpr double most = std::numeric_limits<float>::max();
    if (saturates) value = std::clamp(value, -most, most);
    const std::string_view after = rest_.substr(end - rest_.data());
    if (error != std::errc() || !(after.empty() || is_blank(after.front())) || !(std::abs(value) <= most))
      throw fault(fmt::format("has `{}`, which is no number in single precision",
                              excerpt(rest_.substr(0, rest_.find_first_of(" \t")))));
    rest_ = after;
    last_ = value;
    return static_cast<float>(value);
  }

  /// The size of an axis, each of whose points has `beside` values in the file.
  std::int32_t size(double beside = 1) {
    const double count = next();
    if (count < 2 || count != std::floor(count) ||
        count * beside > std::min(0.5 * static_cast<double>(bytes_), 1e8))
      throw fault(fmt::format("gives an axis {:g} points, which the file cannot hold", count));
    if (count > 65535) throw fault("gives an axis over 65,535 points");
    return static_cast<std::int32_t>(count);
  }

  void expect_version(int version) {
    next();
    if (version != 0 && last_ != version)
      throw fault(fmt::format("has the date {:.0f}, but this material's table has {}", last_, version));
  }

  void expect_end() {
    if (advance()) throw fault("goes on after its last value");
  }

  [[nodiscard]] InputError fault(std::string_view what) const {
    return InputError("{}, line {}, {}.", name_, line_number_, what);
  }

 private:
  static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

  static bool has_only_numbers(std::string_view line) {
    std::istringstream words{std::string(line.substr(0, line.find('#')))};
    return std::all_of(std::istream_iterator<std::string>(words), {},
                       [](const std::string& word) { return to_number(word).has_value(); });
  }

  bool advance() {
    for (;;) {
      while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
      if (!rest_.empty() && rest_.front() != '#') return true;
      if (!std::getline(file_, line_)) return false;
      rest_ = line_;
      if (++line_number_ == 1 && rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
      if (line_number_ <= header_lines_ && !has_only_numbers(rest_)) rest_ = {};
    }
  }

  std::string name_;
  std::ifstream file_;
  int header_lines_, line_number_ = 0;
  std::uintmax_t bytes_ = 0;
  std::string line_;
  std::string_view rest_;
  double last_ = 0;
};

/// An axis may start at 0, which becomes 10^-5 of its next point.
std::vector<float> read_log_axis(NumberStream& numbers, std::int32_t count) {
  std::vector<float> axis(count);
  for (float& point : axis) point = numbers.next();
  if (axis[0] == 0) axis[0] = 1e-5F * axis[1];
  if (!(axis[0] > 0) || !std::ranges::is_sorted(axis))
    throw numbers.fault("ends an axis that is not positive and rising");
  for (float& point : axis) point = std::log(point);
  return axis;
}

/// Of the first place of the `nodes`, which come in rows of a `length`.
RowIndex index_rows(std::span<const simd::Quad> nodes, std::uint32_t length, std::uint32_t buckets) {
  RowIndex index{length, buckets, {}, {}};
  index.starts.reserve(nodes.size() / length * (buckets + 1));
  for (; !nodes.empty(); nodes = nodes.subspan(length)) {
    const float low = nodes[0].a, range = nodes[length - 1].a - low;
    const float scale = range > 0 ? static_cast<float>(buckets) / std::sqrt(range) : 0;
    index.rows.push_back({low, scale, 0, 0});
    const auto bucket_of = [&](std::uint32_t k) {
      return std::min(static_cast<std::uint32_t>(std::sqrt(nodes[k].a - low) * scale), buckets - 1);
    };
    for (std::uint32_t bucket = 0, k = 0; bucket <= buckets; ++bucket) {
      while (k + 2 < length && bucket_of(k + 1) < bucket) ++k;
      index.starts.push_back(static_cast<std::uint16_t>(k));
    }
  }
  return index;
}

/// Values that are not positive become 10^-3 of the least that is, outside the coldest column. Returns the
/// logarithm of that stand-in, or nothing if no value is positive.
std::optional<float> take_logarithms(SesameTable& table, float simd::Quad::* quantity) {
  float least = std::numeric_limits<float>::infinity();
  for (std::size_t k = 0; const simd::Quad& node : table.nodes) {
    if (k++ % table.temperatures > 0 && node.*quantity > 0) least = std::min(least, node.*quantity);
  }
  if (std::isinf(least)) return std::nullopt;
  const float stand_in = std::log(least) + std::log(1e-3F);
  for (simd::Quad& node : table.nodes)
    node.*quantity = node.*quantity > 0 ? std::log(node.*quantity) : stand_in;
  return stand_in;
}

}  // namespace

Tillotson read_tillotson(const std::filesystem::path& path) {
  NumberStream numbers(path, 5);
  std::array<float, 18> v{};  // The last four limit the densities of functions that a run does not use.
  for (float& value : v) value = numbers.next();
  numbers.expect_end();
  const Tillotson material{v[0], v[1], v[2], v[3],  v[4],  v[5],  v[6],
                           v[7], v[8], v[9], v[10], v[11], v[12], v[13]};
  if (std::min({material.density, material.bulk_a, material.energy, material.heat_capacity}) <= 0 ||
      material.vaporisation_end <= material.vaporisation_begin || material.eta_min < material.eta_zero) {
    throw InputError("{} must have positive rho_0, A, u_0 and C_V, with u_iv < u_cv and eta_zero <= eta_min.",
                     path.string());
  }
  return material;
}

UniformTable read_uniform_table(const std::filesystem::path& path, int version) {
  NumberStream numbers(path, 11);
  numbers.expect_version(version);
  UniformTable table;
  table.densities = {numbers.next(), numbers.next(), numbers.size()};
  table.energies = {numbers.next(), numbers.next(), numbers.size(2.0 * table.densities.count)};
  if (table.densities.low >= table.densities.high || table.energies.low >= table.energies.high)
    throw numbers.fault("has an axis that does not rise");
  table.nodes.resize(std::size_t{1} * table.densities.count * table.energies.count);
  for (const auto quantity : {&simd::Quad::a, &simd::Quad::b}) {
    for (simd::Quad& node : table.nodes)
      node.*quantity = std::log(std::max(numbers.next(), std::numeric_limits<float>::min()));
  }
  numbers.expect_end();
  return table;
}

SesameTable read_sesame_table(const std::filesystem::path& path, int version) {
  NumberStream numbers(path, 12);
  numbers.expect_version(version);
  SesameTable table;
  const std::int32_t rows = numbers.size();
  const std::int32_t columns = table.temperatures = numbers.size(4.0 * rows);
  for (const float density : read_log_axis(numbers, rows)) table.densities.push_back({density, 0, 0, 0});
  table.log_temperatures = read_log_axis(numbers, columns);
  table.nodes.resize(std::size_t{1} * rows * columns);
  const auto next = [&] { return numbers.next(/*saturates=*/true); };  // CMS19_H has infinities in a corner.
  for (std::int32_t column = 0; column < columns; ++column) {
    for (std::int32_t row = 0; row < rows; ++row)
      table.nodes[row * columns + column] = {next(), next(), next(), next()};
  }
  numbers.expect_end();

  // The energy is lowered wherever it would fall with the temperature.
  for (std::size_t k = table.nodes.size() - 1; k > 0; --k) {
    if (k % columns > 0) table.nodes[k - 1].a = std::min(table.nodes[k - 1].a, table.nodes[k].a);
  }
  const std::optional<float> least_sound = take_logarithms(table, &simd::Quad::c);
  if (!take_logarithms(table, &simd::Quad::a) || !take_logarithms(table, &simd::Quad::b) || !least_sound)
    throw InputError("{} lacks positive energies, pressures or speeds of sound.", path.string());
  table.log_least_sound = *least_sound;
  table.has_entropies = take_logarithms(table, &simd::Quad::d).has_value();
  table.by_density = index_rows(table.densities, rows, 32768);
  table.by_energy = index_rows(table.nodes, columns, 1024);
  return table;
}

}  // namespace starling::eos
