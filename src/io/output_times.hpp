#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/physics.hpp"
#include "io/parameters.hpp"

namespace starling::io {

/// The outputs of one kind that are still to come. Their times rise strictly and lie within the run.
class OutputTimes {
 public:
  /// The start of the run, every first + k delta within it, and its end. A time that differs from the start
  /// or the end by rounding alone is the same output.
  static OutputTimes regular(const TimeSettings& run, double first, double delta);

  /// The rows of an output list, less those at the start of the run or outside it.
  static OutputTimes listed(const TimeSettings& run, std::string_view text, std::string_view file_name,
                            Warnings& warnings);

  /// As the keys of `section` ask.
  static OutputTimes read(Parameters& parameters, std::string_view section, const TimeSettings& run,
                          Warnings& warnings);

  [[nodiscard]] bool done() const { return next_ == count_; }
  [[nodiscard]] double time() const;

  /// What tells the next output's file from the others: its label in the list, or else its number.
  [[nodiscard]] std::string label() const;

  void advance() { ++next_; }

 private:
  struct Row {
    double time = 0;
    std::string label;
  };

  std::int64_t next_ = 0, count_ = 0;
  std::vector<Row> rows_;  ///< Empty for regular outputs, which may be too many to store.
  TimeSettings run_;
  double first_ = 0, delta_ = 0;
  double skipped_ = 0;  ///< The number of regular times that are not after the start.
};

}  // namespace starling::io
