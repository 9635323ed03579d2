#include "io/output_list.hpp"

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "time/cosmology.hpp"

namespace starling::io {
namespace {

constexpr std::size_t most_list_lines = 100'000;

enum class Measure : std::uint8_t { time, redshift, scale_factor, distance };
constexpr std::array<std::string_view, 4> measure_names{"time", "redshift", "scale factor",
                                                        "comoving distance"};

/// What the first line of a list announces.
struct Layout {
  Measure measure = Measure::time;
  std::size_t columns = 0;
};

Layout read_layout(std::string_view header, const std::string& origin, const RunInfo& run) {
  const std::string names = lower(header.substr(1));
  const std::vector<std::string_view> columns = split(names, ',');
  constexpr std::array<std::string_view, 2> extras{"select output", "label"};
  const auto* const name = std::ranges::find(measure_names, columns[0]);
  if (!header.starts_with('#') || name == measure_names.end() || columns.size() > 1 + extras.size() ||
      !std::equal(columns.begin() + 1, columns.end(), extras.begin())) {
    throw InputError(
        "{}: an output list starts with `# Time`, `# Redshift`, `# Scale Factor` or `# Comoving Distance`, "
        "perhaps followed by `, Select Output, Label`, not with `{}`.",
        origin, excerpt(header));
  }
  const auto measure = static_cast<Measure>(name - measure_names.begin());
  if (measure != Measure::time && !run.cosmology) {
    throw InputError("{}: outputs by {} need --cosmology. List times instead.", origin, *name);
  }
  return {measure, columns.size()};
}

/// The scale factor at which a rising function has this value, or an infinity if that is outside the run.
template <class Rising>
double scale_factor_where(const Rising& function, double value, const TimeSettings& run) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  double low = run.begin;
  double high = run.end;
  const double slack = 1e-9 * (function(high) - function(low));
  if (value < function(low) + slack) return -infinity;
  if (value > function(high) + slack) return infinity;
  while (high - low > 1e-14 * high) {
    const double middle = (low + high) / 2;
    (function(middle) < value ? low : high) = middle;
  }
  return high;
}

double date_of(double value, Measure measure, const RunInfo& run) {
  if (!run.cosmology || measure == Measure::scale_factor) return value;
  if (measure == Measure::redshift) return 1 / (1 + value);
  const CosmologySettings& cosmology = *run.cosmology;
  if (measure == Measure::time) {
    return scale_factor_where([&](double a) { return time::age(cosmology, a); }, value, run.time);
  }
  const auto minus_distance = [&, c = constants::light_speed.in(run.units)](double from) {
    double sum = 0;
    time::integrate(cosmology, 0, std::log(from), [&](double a, double dt) { sum += c * dt / a; });
    return sum;
  };
  return scale_factor_where(minus_distance, -value, run.time);
}

bool is_label(std::string_view label) {
  return !label.empty() && label.size() < 10 &&
         label.find_first_not_of("0123456789") == std::string_view::npos;
}

class RowReader {
 public:
  RowReader(const Layout& layout, const RunInfo& run) : layout_(layout), run_(run) {}

  void add(std::string_view line, const std::string& origin) {
    const auto fault = [&](std::string_view what) {
      return InputError("{}: `{}` {}.", origin, excerpt(line), what);
    };
    std::vector<std::string_view> cells = split(line, ',');
    std::ranges::transform(cells, cells.begin(), unquote);
    if (cells.size() != layout_.columns) {
      throw fault(fmt::format("does not have the header's {} column(s)", layout_.columns));
    }
    const std::optional<double> value = to_number(cells[0]);
    if (!value) throw fault("does not start with a number, such as 0.25 or 1e-3");
    if (layout_.measure == Measure::redshift && *value <= -1) throw fault("is not a redshift above -1");

    ListedOutput row;
    row.date = date_of(*value, layout_.measure, run_);
    const std::optional<double> before = std::exchange(last_date_, row.date);
    const bool is_later = !before || row.date > *before + date_slack(run_.time) ||
                          (std::isinf(row.date) && row.date == *before);
    if (!is_later) throw fault("is not later than the row before it");
    if (layout_.columns > 1) row.selection = cells[1];
    if (layout_.columns > 2) {
      if (!is_label(cells[2]) || !labels_.insert(cells[2]).second) {
        throw fault("needs a label of its own, made of up to 9 digits");
      }
      row.label = cells[2];
    }
    rows_.push_back(row);
  }

  std::vector<ListedOutput> take() { return std::move(rows_); }

 private:
  Layout layout_;
  const RunInfo& run_;
  std::vector<ListedOutput> rows_;
  std::optional<double> last_date_;
  std::set<std::string_view> labels_;
};

}  // namespace

std::vector<ListedOutput> parse_output_list(std::string_view text, std::string_view file_name,
                                            const RunInfo& run) {
  const std::vector<std::string_view> lines = lines_of(text);
  if (lines.size() > most_list_lines) {
    throw InputError("{} has {} lines, and the limit for an output list is {}.", file_name, lines.size(),
                     most_list_lines);
  }
  std::optional<RowReader> rows;
  Faults faults;
  for (std::size_t number = 0; const std::string_view raw : lines) {
    const std::string origin = fmt::format("{}, line {}", file_name, ++number);
    if (!rows && !trim(raw).empty()) rows.emplace(read_layout(trim(raw), origin, run), run);
    const std::string_view line = trim(raw.substr(0, raw.find('#')));
    if (!line.empty()) faults.check([&] { rows->add(line, origin); });
  }
  faults.raise();
  std::vector<ListedOutput> all = rows ? rows->take() : std::vector<ListedOutput>();
  if (all.empty()) throw InputError("{}: the output list has no rows.", file_name);
  return all;
}

}  // namespace starling::io
