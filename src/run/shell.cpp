#include "run/shell.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdio>

namespace starling::app {
namespace {

/// Between single quotes only a single quote is special.
std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return word + '\'';
}

}  // namespace

std::optional<std::string> run_in_shell(std::string command,
                                        std::initializer_list<std::string_view> arguments) {
  for (const std::string_view argument : arguments) command += ' ' + shell_word(argument);
  // Unlike system(), this leaves SIGINT to the run's own handler.
  // NOLINTNEXTLINE(bugprone-command-processor): the user configured this command for a shell.
  std::FILE* shell = popen(command.c_str(), "w");
  const int status = shell != nullptr ? pclose(shell) : -1;
  if (status == 0) return std::nullopt;
  if (!WIFEXITED(status)) return fmt::format("`{}` did not finish.", command);
  return fmt::format("`{}` ended with status {}.", command, WEXITSTATUS(status));
}

}  // namespace starling::app
