#pragma once

#include <cstdint>
#include <string>

#include "io/output.hpp"
#include "io/run_info.hpp"
#include "io/statistics.hpp"

// The text of statistics.txt and timesteps.txt. Scripts index their columns by position, so the columns for
// physics that Starling lacks are there too, as zeros.
namespace starling::io {

std::string statistics_header(const RunInfo& run);
std::string statistics_row(std::int64_t step, const Frame& frame, const Totals& totals);

std::string timesteps_header(const RunInfo& run, int ranks, unsigned threads);
std::string timesteps_row(const StepRecord& record);

}  // namespace starling::io
