#include "app/dump_command.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>

namespace starling::app {
namespace {

/// Between single quotes only a single quote is special.
std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return word + '\'';
}

}  // namespace

std::optional<DumpCommand> DumpCommand::read(io::Parameters& parameters) {
  parameters.ignore("Snapshots", {"dump_command"});
  if (!parameters.flag("Snapshots:run_on_dump", false)) return std::nullopt;
  DumpCommand command;
  command.command_ = parameters.text("Snapshots:dump_command");
  return command;
}

std::optional<std::string> DumpCommand::run(const std::string& basename, const std::string& label) const {
  const std::string line = fmt::format("{} {} {}", command_, shell_word(basename), shell_word(label));
  const int status = std::system(line.c_str());
  if (status == 0) return std::nullopt;
  if (!WIFEXITED(status)) return fmt::format("`{}` did not finish.", line);
  return fmt::format("`{}` ended with status {}.", line, WEXITSTATUS(status));
}

}  // namespace starling::app
