#include "io/output_times.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "base/error.hpp"

namespace starling::io {
namespace {

/// Times closer than this are one time: far above the rounding in first + k delta, or in a typed 0.1.
double slack(const TimeSettings& run) { return 1e-13 * std::max(std::abs(run.begin), std::abs(run.end)); }

/// The number of columns that the first line of an output list announces.
std::size_t count_columns(std::string_view header, const std::string& origin) {
  const std::string names = lower(header.substr(1));
  const std::vector<std::string_view> columns = split(names, ',');
  const std::vector<std::string_view> all{"time", "select output", "label"};
  if (columns[0] == "redshift" || columns[0] == "scale factor" || columns[0] == "comoving distance") {
    throw InputError("{}: outputs by {} need cosmology, which Starling does not have. List times instead.",
                     origin, columns[0]);
  }
  if (!header.starts_with('#') || columns.size() > all.size() ||
      !std::equal(columns.begin(), columns.end(), all.begin())) {
    throw InputError("{}: an output list starts with `# Time` or `# Time, Select Output, Label`, not `{}`.",
                     origin, excerpt(header));
  }
  return columns.size();
}

bool is_label(std::string_view label) {
  return !label.empty() && label.size() < 10 &&
         label.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace

OutputTimes OutputTimes::regular(const TimeSettings& run, double first, double delta) {
  OutputTimes times;
  times.run_ = run;
  times.first_ = first;
  times.delta_ = delta;
  times.skipped_ = std::max(0.0, std::floor((run.begin + slack(run) - first) / delta) + 1);
  const double before_end = std::ceil((run.end - slack(run) - first) / delta);
  times.count_ = 2 + static_cast<std::int64_t>(std::max(0.0, before_end - times.skipped_));
  return times;
}

OutputTimes OutputTimes::listed(const TimeSettings& run, std::string_view text, std::string_view file_name,
                                Warnings& warnings) {
  OutputTimes times;
  std::set<std::string_view> labels;
  std::size_t columns = 0;
  std::size_t number = 0;
  std::size_t rows = 0;
  double previous = -std::numeric_limits<double>::infinity();
  for (const std::string_view raw : lines_of(text)) {
    const std::string origin = fmt::format("{}, line {}", file_name, ++number);
    if (columns == 0 && !trim(raw).empty()) columns = count_columns(trim(raw), origin);
    const std::string_view line = trim(raw.substr(0, raw.find('#')));
    if (line.empty()) continue;

    const auto fault = [&](std::string_view what) {
      return InputError("{}: `{}` {}.", origin, excerpt(line), what);
    };
    std::vector<std::string_view> cells = split(line, ',');
    std::ranges::transform(cells, cells.begin(), unquote);
    const std::optional<double> time = to_number(cells[0]);
    if (cells.size() != columns) throw fault(fmt::format("does not have the header's {} column(s)", columns));
    if (!time) throw fault("does not start with a time, such as 0.25 or 1e-3");
    if (*time <= previous + slack(run)) throw fault("is not later than the row before it");
    if (columns > 1 && lower(cells[1]) != "default") {
      throw fault("selects fields, which Starling cannot do. The only selection is Default");
    }
    if (columns > 2 && !(is_label(cells[2]) && labels.insert(cells[2]).second)) {
      throw fault("needs a label of its own, made of up to 9 digits");
    }
    previous = *time;
    ++rows;
    if (*time > run.begin + slack(run) && *time <= run.end + slack(run)) {
      times.rows_.push_back({std::min(*time, run.end), std::string(columns > 2 ? cells[2] : "")});
    }
  }
  if (rows == 0) throw InputError("{}: the output list has no rows.", file_name);
  if (times.rows_.size() < rows) {
    warnings.push_back(
        fmt::format("{}: {} of {} outputs are skipped, being at the start of the run or outside it.",
                    file_name, rows - times.rows_.size(), rows));
  }
  times.count_ = std::ssize(times.rows_);
  return times;
}

OutputTimes OutputTimes::read(Parameters& parameters, std::string_view section, const TimeSettings& run,
                              Warnings& warnings) {
  const auto key = [&](std::string_view name) { return fmt::format("{}:{}", section, name); };
  parameters.ignore(section, {"output_list", "time_first", "delta_time", "scale_factor_first"});
  if (parameters.flag(key("output_list_on"), false)) {
    const std::string file_name = parameters.text(key("output_list"));
    return listed(run, read_text(file_name, "output list"), file_name, warnings);
  }
  const double first = parameters.real(key("time_first"), {}, 0);
  const double delta = parameters.real(key("delta_time"), positive);
  if ((run.end - first) / delta > 1e9) {
    parameters.refuse(key("delta_time"), "That is more than 10^9 outputs from time_first to time_end.");
  }
  return regular(run, first, delta);
}

double OutputTimes::time() const {
  if (!rows_.empty()) return rows_[next_].time;
  if (next_ == 0) return run_.begin;
  if (next_ == count_ - 1) return run_.end;
  return first_ + (skipped_ + static_cast<double>(next_ - 1)) * delta_;
}

std::string OutputTimes::label() const {
  return rows_.empty() || rows_[next_].label.empty() ? fmt::format("{:04}", next_) : rows_[next_].label;
}

}  // namespace starling::io
