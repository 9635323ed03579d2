#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The one list of the parameter file's keys. It gives the parser its defaults and its spelling check, and the
// manual its reference.
namespace starling {

struct Key {
  static constexpr std::string_view required = "required";  ///< Whenever the run reads it.
  static constexpr std::string_view optional = "optional";  ///< The meaning says what holds without it.

  std::string_view name;
  std::string_view fallback;  ///< A value as a user would write it, or one of the two words above.
  std::string_view meaning;   ///< In Markdown.
};

struct KeySection {
  std::string_view name, note;
  std::vector<Key> keys;
  std::vector<std::string_view>
      unread{};  ///< SWIFT's keys that have no effect. A final * stands for any ending.
};

std::span<const KeySection> key_sections();

/// `key` is Section:name, in its proper spelling. Null if the table lacks it.
const Key* find_key(std::string_view key);
std::optional<std::string_view> default_of(std::string_view key);

/// The manual's page on the keys.
std::string key_reference();

}  // namespace starling
