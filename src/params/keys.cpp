#include "params/keys.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace starling {
namespace {

bool has_default(const Key& key) { return key.fallback != Key::required && key.fallback != Key::optional; }

}  // namespace

const Key* find_key(std::string_view key) {
  const std::size_t colon = key.find(':');
  const auto section = std::ranges::find(key_sections(), key.substr(0, colon), &KeySection::name);
  if (section == key_sections().end()) return nullptr;
  const auto found = std::ranges::find(section->keys, key.substr(colon + 1), &Key::name);
  return found == section->keys.end() ? nullptr : &*found;
}

std::optional<std::string_view> default_of(std::string_view key) {
  const Key* found = find_key(key);
  return found != nullptr && has_default(*found) ? std::optional(found->fallback) : std::nullopt;
}

std::string key_reference() {
  std::string page =
      "# Keys\n\n"
      "This page is the output of `starling --keys`, from the table that the parser uses. Values are in "
      "internal\nunits unless a key names others. [Flags and parameters](parameters.md) has the syntax.\n";
  for (const KeySection& section : key_sections()) {
    page += fmt::format("\n## {}\n", section.name);
    if (!section.note.empty()) page += fmt::format("\n{}\n", section.note);
    if (!section.keys.empty()) page += "\n| Key | Default | Meaning |\n|---|---|---|\n";
    for (const Key& key : section.keys) {
      page += fmt::format("| `{0}` | {1}{2}{1} | {3} |\n", key.name, has_default(key) ? "`" : "",
                          key.fallback, key.meaning);
    }
    if (!section.unread.empty())
      page += fmt::format("\nAccepted, with no effect: `{}`.\n", fmt::join(section.unread, "`, `"));
  }
  return page;
}

}  // namespace starling
