#include "io/output_list.hpp"

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "base/error.hpp"
#include "time/cosmology.hpp"

namespace starling::io {
namespace {

constexpr std::size_t most_list_lines = 100'000;

enum class Measure : std::uint8_t { time, redshift, scale_factor, distance };
constexpr std::array<std::string_view, 4> measure_names{"time", "redshift", "scale factor",
                                                        "comoving distance"};

/// What the header of a list announces.
struct Layout {
  Measure measure = Measure::time;
  std::size_t columns = 0;
  char separator = ',';
};

/// A spreadsheet gives every row as many cells as the longest has.
std::string_view without_last_separators(std::string_view line) {
  return trim(line.substr(0, line.find_last_not_of(",; \t") + 1));
}

/// A spreadsheet's #REF!, #DIV/0!, #NAME?, #N/A and the like, in any language, look like comments.
bool has_error_cell(std::string_view line) {
  const std::size_t mark = line.find('#');
  if (mark == std::string_view::npos) return false;
  const std::size_t before = line.substr(0, mark).find_last_not_of(" \"");
  if (before != std::string_view::npos && line[before] != ',' && line[before] != ';' && line[before] != '\t')
    return false;
  const std::string_view cell = trim(line.substr(mark + 1, line.find_first_of(",;\t\"", mark) - mark - 1));
  if (line.substr(mark + 1).starts_with(' ') || cell.size() < 2 || cell.size() > 16) return false;
  const bool is_shouted =
      std::ranges::none_of(cell, [](char c) { return c == ' ' || (c >= 'a' && c <= 'z'); });
  return is_shouted && (cell.ends_with('!') || cell.ends_with('?') || cell.starts_with("N/") || cell == "NV");
}

/// Nothing, if the line is no header.
std::optional<Layout> read_layout(std::string_view line) {
  std::string names = lower(without_last_separators(line));
  std::erase(names, '"');
  if (!names.starts_with('#')) return std::nullopt;
  names = std::string(trim(std::string_view(names).substr(1)));
  const std::size_t first_gap = names.find_first_of(",;\t");
  const char separator = first_gap == std::string::npos ? ',' : names[first_gap];
  const std::vector<std::string_view> columns = split(names, separator);
  constexpr std::array<std::string_view, 2> extras{"select output", "label"};
  const auto* const name = std::ranges::find(measure_names, columns[0]);
  if (name == measure_names.end() || columns.size() > 1 + extras.size() ||
      !std::equal(columns.begin() + 1, columns.end(), extras.begin())) {
    return std::nullopt;
  }
  return Layout{static_cast<Measure>(name - measure_names.begin()), columns.size(), separator};
}

/// The first header, and its place. A title or comments may precede it, but no row.
std::pair<Layout, std::size_t> find_header(std::span<const std::string_view> lines,
                                           std::string_view file_name, const RunInfo& run) {
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = trim(lines[i]);
    if (const std::optional<Layout> layout = read_layout(line)) {
      if (layout->measure == Measure::time || run.cosmology) return {*layout, i};
      throw InputError("{}, line {}: outputs by {} need --cosmology. List times instead.", file_name, i + 1,
                       measure_names.at(static_cast<std::size_t>(layout->measure)));
    }
    if (to_number(trim(line.substr(0, line.find_first_of(",;\t#"))))) break;
  }
  const auto first = std::ranges::find_if(lines, [](std::string_view line) { return !trim(line).empty(); });
  if (first == lines.end()) throw InputError("{}: the output list has no rows.", file_name);
  throw InputError(
      "{}, line {}: an output list starts with `# Time`, `# Redshift`, `# Scale Factor` or `# Comoving "
      "Distance`, "
      "perhaps followed by `, Select Output, Label`, not with `{}`.",
      file_name, first - lines.begin() + 1, excerpt(trim(*first)));
}

/// The scale factor at which a rising function has this value, or an infinity if that is outside the run.
template <class Rising>
double scale_factor_where(const Rising& function, double value, const TimeSettings& run) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  double low = run.begin;
  double high = run.end;
  const double slack = 1e-9 * (function(high) - function(low));
  if (value < function(low) - slack) return -infinity;
  if (value < function(low) + slack) return low;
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
    std::vector<std::string_view> cells = split(line, layout_.separator);
    std::ranges::transform(cells, cells.begin(), [](std::string_view cell) { return trim(unquote(cell)); });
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
  const auto [layout, header] = find_header(lines, file_name, run);
  RowReader rows(layout, run);
  Faults faults;
  for (std::size_t i = header + 1; i < lines.size(); ++i) {
    if (has_error_cell(lines[i])) {
      faults.add(fmt::format("{}, line {}: `{}` has a spreadsheet's error in place of a value.", file_name,
                             i + 1, excerpt(trim(lines[i]))));
      continue;
    }
    const std::string_view line = without_last_separators(lines[i].substr(0, lines[i].find('#')));
    if (line.find_first_not_of("\",; \t") == std::string_view::npos) continue;
    faults.check([&] { rows.add(line, fmt::format("{}, line {}", file_name, i + 1)); });
  }
  faults.raise();
  std::vector<ListedOutput> all = rows.take();
  if (all.empty()) throw InputError("{}: the output list has no rows.", file_name);
  return all;
}

}  // namespace starling::io
