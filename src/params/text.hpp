#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The small pieces shared by the readers of parameter files and output lists.
namespace starling {

/// Notes for the user that do not stop a run.
using Warnings = std::vector<std::string>;

inline constexpr std::size_t largest_text_file = std::size_t{1} << 20, longest_line = std::size_t{1} << 14;

/// The whole file. `what` names it in errors, as in "parameter file".
std::string read_text(const std::filesystem::path& path, std::string_view what);

/// Without a byte-order mark, and without their endings: LF, CRLF or CR.
std::vector<std::string_view> lines_of(std::string_view text);

/// The trimmed parts. Empty text has one, which is empty.
std::vector<std::string_view> split(std::string_view text, char separator);

std::string_view trim(std::string_view text);
std::string_view unquote(std::string_view text);
std::string lower(std::string_view text);

/// The start of `text`, made safe to print in a message.
std::string excerpt(std::string_view text);

/// A finite decimal number, and nothing after it.
std::optional<double> to_number(std::string_view text);

/// Those of a list, in brackets or not, without their quotes. A last comma is allowed.
std::vector<std::string_view> items_of(std::string_view list);

/// The fewest insertions, deletions, replacements and swaps of neighbours that turn one into the other.
std::size_t edit_distance(std::string_view a, std::string_view b);

}  // namespace starling
