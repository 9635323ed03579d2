#include "params/keys.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "params/text.hpp"

namespace starling {
namespace {

bool has_default(const KeyInfo& key) { return key.fallback != required && key.fallback != optional; }

/// It is complete before main() starts.
std::map<std::string, KeySection, std::less<>>& registry() {
  static std::map<std::string, KeySection, std::less<>> sections;
  return sections;
}

std::string section_name(std::string_view key) { return std::string(key.substr(0, key.find(':'))); }

std::string table_of(const std::string& name, std::vector<KeyInfo> keys) {
  std::ranges::sort(keys, {},
                    [](const KeyInfo& key) { return std::pair(key.fallback != required, lower(key.name)); });
  std::string table = "\n| Key | Default | Range | On a restart | Meaning |\n|---|---|---|---|---|\n";
  for (const KeyInfo& key : keys) {
    if (key.meaning.empty()) continue;
    constexpr std::array rules{"fixed", "may change", "may rise"};
    table += fmt::format("| `{0}` | {1}{2}{1} | {3} | {4} | {5} |\n", key.name.substr(name.size() + 1),
                         has_default(key) ? "`" : "", key.fallback,
                         key.range.is_unlimited() ? "" : key.range.text(),
                         rules.at(static_cast<std::size_t>(restart_rule_of(key.name))), key.meaning);
  }
  return table;
}

}  // namespace

bool Limits::is_unlimited() const { return std::isinf(low) && std::isinf(high); }

std::string Limits::text() const {
  if (std::isinf(high)) return fmt::format("{} {}", open ? "above" : "at least", low);
  return fmt::format(fmt::runtime(open ? "above {} and below {}" : "from {} to {}"), low, high);
}

Key::Key(std::string_view name, std::string_view fallback, std::string_view meaning, Limits range,
         Restart restart) noexcept
    : name_(name) {
  registry()[section_name(name)].keys.push_back({name_, fallback, std::string(meaning), range, restart});
}

Section::Section(std::string_view name, KeySection (*describe)()) noexcept {
  KeySection more = describe();
  KeySection& section = registry()[std::string(name)];
  if (!more.note.empty()) section.note = more.note;
  section.unread.insert(section.unread.end(), more.unread.begin(), more.unread.end());
  section.restart = std::max(section.restart, more.restart);
  for (KeyInfo& key : more.keys) {
    key.name = fmt::format("{}:{}", name, key.name);
    section.keys.push_back(std::move(key));
  }
}

const std::map<std::string, KeySection, std::less<>>& key_sections() { return registry(); }

const KeyInfo* find_key(std::string_view key) {
  std::string wanted = lower(key);
  if (const std::size_t end = wanted.find(':');
      end >= 2 && end != std::string::npos && wanted[end - 2] == '_' &&
      std::isdigit(static_cast<unsigned char>(wanted[end - 1])) != 0)
    wanted.erase(end - 2, 2);
  for (const auto& [name, section] : registry()) {
    if (lower(name) != section_name(wanted)) continue;
    for (const KeyInfo& known : section.keys) {
      if (lower(known.name) == wanted) return &known;
    }
  }
  return nullptr;
}

std::optional<std::string_view> default_of(std::string_view key) {
  const KeyInfo* found = find_key(key);
  return found != nullptr && has_default(*found) ? std::optional(found->fallback) : std::nullopt;
}

Restart restart_rule_of(std::string_view key) {
  const KeyInfo* found = find_key(key);
  if (found == nullptr) return Restart::fixed;
  return std::max(found->restart, registry().at(section_name(found->name)).restart);
}

std::string key_reference() {
  std::string page =
      "# Keys\n\n"
      "This page is the output of `starling --keys`. Values are in internal units unless a key names "
      "others.\n"
      "[Flags and parameters](parameters.md) has the syntax.\n";
  for (const auto& [name, section] : registry()) {
    page += fmt::format("\n## {}\n", name);
    if (!section.note.empty()) page += fmt::format("\n{}\n", section.note);
    if (!section.keys.empty()) page += table_of(name, section.keys);
    if (!section.unread.empty())
      page += fmt::format("\nAccepted, with no effect: `{}`.\n", fmt::join(section.unread, "`, `"));
  }
  return page;
}

}  // namespace starling
