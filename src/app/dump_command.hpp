#pragma once

#include <optional>
#include <string>

#include "io/parameters.hpp"

namespace starling::app {

/// The user's shell command that follows each snapshot.
class DumpCommand {
 public:
  /// Empty unless Snapshots:run_on_dump is on.
  static std::optional<DumpCommand> read(io::Parameters& parameters);

  /// Waits for the command, whose arguments the shell does not interpret. Returns a warning if it fails.
  [[nodiscard]] std::optional<std::string> run(const std::string& basename, const std::string& label) const;

 private:
  std::string command_;
};

}  // namespace starling::app
