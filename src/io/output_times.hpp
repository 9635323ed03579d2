#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "io/output_list.hpp"
#include "io/run_info.hpp"
#include "params/parameters.hpp"

namespace starling::io {

/// The outputs of one kind that are still to come. Their dates rise strictly and lie within the run.
class OutputTimes {
 public:
  /// The start of the run, every first + k delta within it, and its end. With cosmology, every first delta^k.
  /// A date that differs from the start or the end by rounding alone is the same output.
  static OutputTimes regular(const RunInfo& run, double first, double delta);

  /// The rows of an output list, less those outside the run.
  static OutputTimes listed(const RunInfo& run, std::string_view text, std::string_view file_name,
                            Warnings& warnings);

  /// As the keys of `section` ask.
  static OutputTimes read(Parameters& parameters, std::string_view section, const RunInfo& run,
                          Warnings& warnings);

  [[nodiscard]] bool done() const { return next_ == count_; }

  /// The next output's time or, with cosmology, its scale factor.
  [[nodiscard]] double date() const;

  /// What tells the next output's file from the others: its label in the list, or else its number.
  [[nodiscard]] std::string label() const;

  /// Whether the list gives the labels.
  [[nodiscard]] bool has_labels() const { return !rows_.empty() && !rows_.front().label.empty(); }

  /// Whether an output that is still to come has this label, which is made of up to 18 digits.
  [[nodiscard]] bool will_write(const std::string& label) const;

  /// The name of the next output's selection of fields.
  [[nodiscard]] std::string selection() const;

  /// Empty for regular outputs, which may be too many to store.
  [[nodiscard]] const std::vector<ListedOutput>& rows() const { return rows_; }

  void advance() {
    ++next_;
    ++number_;
  }

  /// Takes the first row off a list that has not been started on.
  void drop_first() {
    rows_.erase(rows_.begin());
    --count_;
  }

  /// Skips the dates that are past, and counts on from `number`, whatever the schedule was until now.
  void resume(const std::function<bool(double date)>& is_past, std::int64_t number);
  [[nodiscard]] std::int64_t number() const { return number_; }

 private:
  std::int64_t next_ = 0, count_ = 0, number_ = 0;
  std::vector<ListedOutput> rows_;
  TimeSettings run_;
  bool geometric_ = false;
  double first_ = 0, delta_ = 0;
  double skipped_ = 0;  ///< The number of regular dates that are not after the start.
};

}  // namespace starling::io
