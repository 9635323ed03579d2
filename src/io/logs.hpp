#pragma once

#include <cstdint>
#include <string>

#include "io/files/text_file.hpp"
#include "io/output.hpp"
#include "io/run_info.hpp"
#include "io/statistics.hpp"

// The text of statistics.txt and timesteps.txt. Scripts index their columns by position, so the columns for
// physics that Starling lacks are there too, as zeros.
namespace starling::io {

/// The bytes of a log's whole rows up to `step`, or 0 if it is not there.
std::uintmax_t size_up_to(const std::filesystem::path& log, std::int64_t step);

/// Cuts a log back to its whole rows up to `step`. One that is not there starts anew, with `header`.
TextFile resume_log(const std::filesystem::path& path, std::int64_t step, std::string_view header);

std::string statistics_header(const RunInfo& run);
std::string statistics_row(std::int64_t step, const SnapshotView& view, const Totals& totals);

std::string star_formation_header(const RunInfo& run);
std::string star_formation_row(const StepRecord& record);

std::string timesteps_header(const RunInfo& run, int ranks, unsigned threads);
std::string timesteps_row(const StepRecord& record);

}  // namespace starling::io
