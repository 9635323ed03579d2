#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace starling::io {

/// Moves files or folders, and copies others, into the first earlier_run_N that is free. It lies in the
/// working directory and repeats the subfolders there. For what is outside, it lies beside the file, so that
/// nothing crosses to another disk. Returns a line that tells the user, which is empty if there was nothing
/// to do.
std::string set_aside(std::span<const std::filesystem::path> moved,
                      std::span<const std::filesystem::path> copied = {});

}  // namespace starling::io
