#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>

#include "base/error.hpp"

namespace starling::cli {

inline InputError explain(const CLI::ParseError& error, const CLI::App& command) {
  return {"{}. See {} --help.", error.what(), command.get_name()};
}

/// Returns the text to print in place of a run, if a flag such as --help asks for one.
inline std::optional<std::string> parse(CLI::App& command, int argc, const char* const* argv) {
  try {
    command.parse(argc, argv);
    return std::nullopt;
  } catch (const CLI::CallForHelp&) {
    return command.help();
  } catch (const CLI::CallForVersion& call) {
    return call.what();
  } catch (const CLI::ParseError& error) {
    throw explain(error, command);
  }
}

}  // namespace starling::cli
