#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace starling::app {

/// Runs a command that the user has configured, and waits for it. The shell does not interpret the
/// `arguments`. Returns a warning if it fails.
[[nodiscard]] std::optional<std::string> run_in_shell(std::string command,
                                                      std::initializer_list<std::string_view> arguments = {});

}  // namespace starling::app
