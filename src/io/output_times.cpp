#include "io/output_times.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace starling::io {
namespace {

KeySection output_time_keys() {
  return {
      .keys = {
          {"delta_time", required,
           "The time between [outputs](parameters.md#output-times); with `-c`, a ratio of scale factors",
           positive},
          {"time_first", "0", "The time at which the series of outputs starts"},
          {"scale_factor_first", "0.1", "With `-c`: the scale factor at which the series starts", positive},
          {"output_list_on", "0", "Take the times from a list instead"},
          {"output_list", required, "With `output_list_on`: the file of that list"}}};
}

const Section snapshot_times_section("Snapshots", output_time_keys);
const Section statistics_times_section("Statistics", output_time_keys);
const Section seeding_times_section("FOF", output_time_keys);
const Section spectrum_times_section("PowerSpectrum", output_time_keys);

/// The k, whole or not, for which the regular series has this date.
double place_in_series(const RunInfo& run, double first, double delta, double date) {
  return run.cosmology ? std::log(date / first) / std::log(delta) : (date - first) / delta;
}

}  // namespace

OutputTimes OutputTimes::regular(const RunInfo& run, double first, double delta) {
  const auto place = [&](double date) { return place_in_series(run, first, delta, date); };
  OutputTimes times;
  times.run_ = run.time;
  times.geometric_ = run.cosmology.has_value();
  times.first_ = first;
  times.delta_ = delta;
  times.skipped_ = std::max(0.0, std::floor(place(run.time.begin + date_slack(run.time))) + 1);
  const double before_end = std::ceil(place(run.time.end - date_slack(run.time)));
  times.count_ = 2 + static_cast<std::int64_t>(std::max(0.0, before_end - times.skipped_));
  return times;
}

OutputTimes OutputTimes::listed(const RunInfo& run, std::string_view text, std::string_view file_name,
                                Warnings& warnings) {
  const double slack = date_slack(run.time);
  std::vector<ListedOutput> all = parse_output_list(text, file_name, run);
  OutputTimes times;
  // A scale factor that is typed for a redshift has only so many digits.
  const double typed = run.cosmology ? 1e-6 : 0;
  for (ListedOutput& row : all) {
    if (row.date < run.time.begin * (1 - typed) - slack || row.date > run.time.end * (1 + typed) + slack)
      continue;
    row.date = row.date <= run.time.begin + slack ? run.time.begin : std::min(row.date, run.time.end);
    if (!times.rows_.empty() && times.rows_.back().date == row.date) continue;
    times.rows_.push_back(std::move(row));
  }
  if (times.rows_.size() < all.size()) {
    warnings.push_back(fmt::format("{}: {} of {} outputs are skipped, being outside the run.", file_name,
                                   all.size() - times.rows_.size(), all.size()));
  }
  times.count_ = std::ssize(times.rows_);
  return times;
}

OutputTimes OutputTimes::read(Parameters& parameters, std::string_view section, const RunInfo& run,
                              Warnings& warnings) {
  const auto key = [&](std::string_view name) { return fmt::format("{}:{}", section, name); };
  if (parameters.flag(key("output_list_on"))) {
    const std::string file_name = parameters.text(key("output_list"));
    return listed(run, read_text(file_name, "output list"), file_name, warnings);
  }
  const double first =
      run.cosmology ? parameters.real(key("scale_factor_first")) : parameters.real(key("time_first"));
  const double delta = parameters.real(key("delta_time"));
  if (run.cosmology && delta <= 1) {
    parameters.refuse(key("delta_time"),
                      "With --cosmology it is a ratio of scale factors, and must be above 1.");
  }
  if (place_in_series(run, first, delta, run.time.end) > 1e9) {
    parameters.refuse(key("delta_time"),
                      "That is more than 10^9 outputs from the first to the end of the run.");
  }
  return regular(run, first, delta);
}

double OutputTimes::date() const {
  if (!rows_.empty()) return rows_[next_].date;
  if (next_ == 0) return run_.begin;
  if (next_ == count_ - 1) return run_.end;
  const double k = skipped_ + static_cast<double>(next_ - 1);
  return geometric_ ? first_ * std::pow(delta_, k) : first_ + k * delta_;
}

void OutputTimes::resume(const std::function<bool(double)>& is_past, std::int64_t number) {
  std::int64_t low = 0, high = count_;
  while (low < high) {
    next_ = (low + high) / 2;
    if (is_past(date())) {
      low = next_ + 1;
    } else {
      high = next_;
    }
  }
  next_ = low;
  number_ = number;
}

std::string OutputTimes::label() const {
  return rows_.empty() || rows_[next_].label.empty() ? fmt::format("{:04}", number_) : rows_[next_].label;
}

bool OutputTimes::will_write(const std::string& label) const {
  if (has_labels())
    return std::ranges::count(rows_.begin() + next_, rows_.end(), label, &ListedOutput::label) > 0;
  const std::int64_t number = std::stoll(label);
  return number >= number_ && number < number_ + count_ - next_ && label == fmt::format("{:04}", number);
}

std::string OutputTimes::selection() const {
  return rows_.empty() ? std::string(default_selection) : rows_[next_].selection;
}

}  // namespace starling::io
