#include "params/syntax.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/error.hpp"
#include "params/keys.hpp"

namespace starling {
namespace {

constexpr std::size_t most_setting_lines = 10'000;
constexpr std::size_t longest_name = 200;
constexpr std::size_t longest_value = 4096;  // Each becomes an HDF5 attribute, which must be under 64 KiB.

struct Line {
  std::size_t number = 0;
  std::size_t indent = 0;
  std::string_view text;  ///< Trimmed, without its comment, and not empty.
};

/// A quote protects a # only where it opens a value: the apostrophe in `Bob's run # note` does not.
std::string_view without_comment(std::string_view line) {
  char previous = ':';
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == '#') return line.substr(0, i);
    if ((c == '"' || c == '\'') && (previous == ':' || previous == '[' || previous == ',')) {
      i = std::min(line.find(c, i + 1), line.size());
    }
    if (c != ' ' && c != '\t') previous = c;
  }
  return line;
}

std::vector<Line> significant_lines(std::string_view text) {
  std::vector<Line> lines;
  std::size_t number = 0;
  for (const std::string_view raw : lines_of(text)) {
    ++number;
    const std::string_view line = trim(without_comment(raw));
    const bool marker = line == "---" || line == "..." || line.starts_with("%YAML");
    if (!line.empty() && !marker) lines.push_back({number, raw.find_first_not_of(" \t"), line});
  }
  return lines;
}

bool is_name(std::string_view name) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
  };
  return !name.empty() && name.size() <= longest_name && std::ranges::all_of(name, allowed);
}

Setting checked(Setting setting) {
  const std::string& value = setting.value;
  const auto fault = [&](std::string_view what) {
    return InputError("{}: {} {}.", setting.origin, setting.key, what);
  };
  if (value.empty() || value == "~" || lower(value) == "null") throw fault("has no value");
  if (value.size() > longest_value) throw fault(fmt::format("is longer than {} bytes", longest_value));
  if (value.find_first_of("&*!|>{") == 0) {
    throw fault("uses a YAML anchor, tag, block or mapping. Write the plain value on the key's line");
  }
  if (value.find_first_of("\"'") == 0 && value.find(value[0], 1) == std::string::npos) {
    throw fault("has a quote that is not closed");
  }
  if (value.starts_with('[') && value.find(']') == std::string::npos)
    throw fault("has a [ that is not closed");
  return setting;
}

/// The sections that declare a key of this name.
std::vector<std::string> homes_of(std::string_view name) {
  std::vector<std::string> homes;
  for (const auto& [home, section] : key_sections()) {
    if (find_key(fmt::format("{}:{}", home, name)) != nullptr) homes.push_back(home);
  }
  return homes;
}

bool is_section(std::string_view name) {
  return std::ranges::any_of(key_sections(),
                             [&](const auto& known) { return lower(known.first) == lower(name); });
}

class Parser {
 public:
  Parser(std::string_view text, std::string_view file, Strays strays, Warnings& warnings)
      : lines_(significant_lines(text)), file_(file), strays_(strays), warnings_(warnings) {}

  std::vector<Setting> parse(Faults& faults) {
    if (lines_.size() > most_setting_lines) {
      throw InputError("{} has {} lines of sections and keys, and the limit is {}.", file_, lines_.size(),
                       most_setting_lines);
    }
    while (next_ < lines_.size()) faults.check([&] { take(lines_[next_++]); });
    return std::move(settings_);
  }

 private:
  void take(const Line& line) {
    const std::size_t colon = line.text.find(':');
    const std::string_view name = unquote(trim(line.text.substr(0, colon)));
    if (colon == std::string_view::npos || !is_name(name)) {
      throw InputError("{}: expected `Section:` or `name: value`, but found `{}`.", origin(line),
                       excerpt(line.text));
    }
    const std::string_view value = trim(line.text.substr(colon + 1));
    if (line.indent > lines_.front().indent) {
      section_is_empty_ = false;
      add(section_, name, value, line);
    } else if (value.empty() || value == "{}") {
      section_ = name;
      section_is_empty_ = value.empty();
      claim(section_, line);
    } else {
      take_stray(name, value, line);
    }
  }

  void add(std::string_view section, std::string_view name, std::string_view value, const Line& line) {
    Setting setting{fmt::format("{}:{}", section, name), with_continuation(value), origin(line)};
    if (section.empty()) throw in_no_section(line);
    claim(setting.key, line);
    settings_.push_back(checked(std::move(setting)));
  }

  [[nodiscard]] InputError in_no_section(const Line& line) const {
    return InputError("{}: `{}` is in no section. Put each key on an indented line below its `Section:`.",
                      origin(line), excerpt(line.text));
  }

  void take_stray(std::string_view name, std::string_view value, const Line& line) {
    if (strays_ == Strays::refused) throw in_no_section(line);
    if (is_section(name)) {
      // SWIFT writes `Section:name: value` into its used parameters if the section was not in the file.
      const std::size_t colon = value.find(':');
      if (colon == std::string_view::npos || !is_name(value.substr(0, colon))) throw in_no_section(line);
      return add(name, value.substr(0, colon), trim(value.substr(colon + 1)), line);
    }
    const std::vector<std::string> homes = homes_of(name);
    auto home = std::ranges::find(homes, lower(section_), lower);
    if (home == homes.end()) {
      // A key of a potential would bring that potential into being.
      const bool is_clear = homes.empty() || (homes.size() == 1 && !homes[0].ends_with("Potential"));
      if (section_is_empty_ || !is_clear) throw in_no_section(line);
      home = homes.begin();
    }
    if (homes.empty()) {
      with_continuation(value);
    } else {
      add(*home, name, value, line);
    }
    if (warnings_.size() >= Faults::most_listed) return;
    warnings_.push_back(
        fmt::format("{}: `{}` is in no section, and {}.", origin(line), excerpt(line.text),
                    homes.empty() ? "has no effect" : fmt::format("is read as {}:{}", *home, name)));
  }

  [[nodiscard]] std::string origin(const Line& line) const {
    return fmt::format("{}, line {}", file_, line.number);
  }

  void claim(const std::string& name, const Line& line) {
    const auto [first, is_new] = first_line_.emplace(lower(name), line.number);
    if (!is_new) {
      throw InputError("{}: {} is given twice, on lines {} and {}. Keep one.", file_, name, first->second,
                       line.number);
    }
  }

  /// Takes up the further lines of a list, whether it is in brackets or has a dash before each item.
  std::string with_continuation(std::string_view start) {
    std::string value(start);
    const auto more = [&] { return next_ < lines_.size() && value.size() <= longest_value; };
    if (value.empty()) {
      while (more() && lines_[next_].text.starts_with("- ")) {
        value += fmt::format("{}{}", value.empty() ? "[" : ", ", trim(lines_[next_++].text.substr(1)));
      }
      return value.empty() ? value : value + "]";
    }
    while (value.starts_with('[') && value.find(']') == std::string::npos && more() &&
           lines_[next_].text.find(':') == std::string_view::npos) {
      value += fmt::format(" {}", lines_[next_++].text);
    }
    return value;
  }

  std::vector<Line> lines_;
  std::string_view file_;
  Strays strays_;
  Warnings& warnings_;
  std::size_t next_ = 0;
  std::string section_;
  bool section_is_empty_ = false;  ///< No indented line has followed it yet.
  std::vector<Setting> settings_;
  std::map<std::string, std::size_t> first_line_;
};

}  // namespace

std::vector<Setting> parse_settings(std::string_view text, std::string_view file_name, Strays strays,
                                    Faults& faults, Warnings& warnings) {
  return Parser(text, file_name, strays, warnings).parse(faults);
}

Setting parse_override(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  if (parts.size() < 3 || !is_name(parts[0]) || !is_name(parts[1]) ||
      text.find_first_of("\r\n") != std::string_view::npos) {
    throw InputError("-P {}: expected Section:name:value.", excerpt(text));
  }
  const std::string_view value = trim(text.substr(text.find(':', text.find(':') + 1) + 1));
  return checked({fmt::format("{}:{}", parts[0], parts[1]), std::string(value), "-P"});
}

}  // namespace starling
