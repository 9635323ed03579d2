#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "params/faults.hpp"
#include "params/text.hpp"

namespace starling {

/// One value as the user wrote it, less its comment. A list is on one line, in brackets or not.
struct Setting {
  std::string key;  ///< Section:name.
  std::string value;
  std::string origin;  ///< Where it was written, for messages.
};

/// What becomes of a key that is not indented below a section. By the declared keys, it goes to the section
/// above if that has it, or else to the only one that does. One that no section has is passed over, with a
/// warning.
enum class Strays : std::uint8_t { by_table, refused };

/// Reads sections of `name: value` lines. No two of the keys returned differ only in letter case.
///
/// This is not a YAML parser, because SWIFT's files are not YAML: they may indent with tabs and leave out
/// the space after a colon. YAML that would mean something else here is a fault, and is left out.
std::vector<Setting> parse_settings(std::string_view text, std::string_view file_name, Strays strays,
                                    Faults& faults, Warnings& warnings);

/// Reads the `Section:name:value` of the flag -P.
Setting parse_override(std::string_view text);

}  // namespace starling
