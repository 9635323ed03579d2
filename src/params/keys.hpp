#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// A key of the parameter file is declared once, as a constant beside the code that reads it. The declaration
// gives the parser its default, range and spelling, a restart its rule, and the manual its entry.
namespace starling {

/// The values that a number may take.
struct Limits {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool open = false;  ///< The two ends are not among them.

  [[nodiscard]] bool is_unlimited() const;
  [[nodiscard]] std::string text() const;

  static constexpr Limits at_least(double least) noexcept { return {.low = least}; }
  static constexpr Limits above(double bound) noexcept { return {.low = bound, .open = true}; }
  static constexpr Limits inside(double from, double to) noexcept { return {from, to, true}; }
};

inline constexpr Limits positive = Limits::above(0);
inline constexpr Limits non_negative = Limits::at_least(0);

/// Whether a run may go on from a checkpoint with another value.
enum class Restart : std::uint8_t { fixed, may_change, may_rise };

// In place of a default.
inline constexpr std::string_view required = "required";  ///< Whenever the run reads the key.
inline constexpr std::string_view optional = "optional";  ///< The meaning says what holds without it.

struct KeyInfo {
  std::string name;           ///< As Section:name.
  std::string_view fallback;  ///< A value as a user would write it, or one of the two words above.
  std::string meaning;        ///< In Markdown. If it is empty, the section's note describes the key.
  Limits range{};
  Restart restart = Restart::fixed;
};

/// Declares a key, and stands for its name.
class Key {
 public:
  Key(std::string_view name, std::string_view fallback, std::string_view meaning, Limits range = {},
      Restart restart = Restart::fixed) noexcept;

  operator std::string_view() const { return name_; }
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;
};

/// Describes a section.
struct KeySection {
  std::string_view note{};
  std::vector<std::string_view> unread{};  ///< SWIFT's keys that have no effect. A final * is any ending.
  Restart restart = Restart::fixed;        ///< For its keys that have no rule of their own.
  std::vector<KeyInfo> keys{};             ///< Those of a family that is read by name, without the section's.
};

/// Declares a section, or adds to one.
struct Section {
  Section(std::string_view name, KeySection (*describe)()) noexcept;
};

/// By name, with all the keys that have been declared in each.
const std::map<std::string, KeySection, std::less<>>& key_sections();

/// `key` is Section:name, in any letter case. Null if it is not declared. A section with a number, such as
/// Section_2, has the same keys.
const KeyInfo* find_key(std::string_view key);
std::optional<std::string_view> default_of(std::string_view key);
Restart restart_rule_of(std::string_view key);

/// The manual's page on the keys.
std::string key_reference();

}  // namespace starling
