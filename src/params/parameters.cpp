#include "params/parameters.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"

namespace starling {
namespace {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

std::string_view section_of(std::string_view key) { return key.substr(0, key.find(':')); }
std::string_view name_of(std::string_view key) { return key.substr(key.find(':') + 1); }

/// The candidate that is spelt most like `key`, if a slip of the fingers could explain the difference.
std::optional<std::string> nearest(std::string_view key, const std::vector<std::string>& candidates) {
  std::size_t least = 2 + name_of(key).size() / 5;
  std::optional<std::string> best;
  if (key.size() > 80) return best;  // Longer than any real key, and slow to compare.
  for (const std::string& candidate : candidates) {
    if (candidate.size() >= key.size() + least || key.size() >= candidate.size() + least) continue;
    if (const std::size_t distance = edit_distance(lower(key), lower(candidate)); distance < least) {
      least = distance;
      best = candidate;
    }
  }
  return best;
}

Limits range_of(std::string_view key, Limits given) {
  const KeyInfo* declared = find_key(key);
  return given.is_unlimited() && declared != nullptr ? declared->range : given;
}

/// A number, or a fraction such as 5/3.
std::optional<double> to_ratio(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '/');
  const std::optional<double> top = to_number(parts[0]);
  const std::optional<double> bottom = parts.size() == 1 ? 1 : to_number(parts[1]);
  if (parts.size() > 2 || !top || !bottom || !std::isfinite(*top / *bottom)) return std::nullopt;
  return *top / *bottom;
}

std::optional<bool> to_switch(std::string_view text) {
  const std::string word = lower(text);
  if (word == "true" || word == "yes" || word == "on" || to_number(word) == 1) return true;
  if (word == "false" || word == "no" || word == "off" || to_number(word) == 0) return false;
  return std::nullopt;
}

/// Quoted only if it must be, since SWIFT would keep the quotes.
std::string spelling(const std::string& value) {
  const bool plain = !value.empty() && value.find('#') == std::string::npos && trim(value) == value &&
                     value.find_first_of("&*!|>{~'\"") != 0;
  return plain ? value : fmt::format("{0}{1}{0}", value.find('"') == std::string::npos ? '"' : '\'', value);
}

}  // namespace

std::string to_text(const ParameterList& list) {
  std::string text;
  std::string_view section;
  for (const auto& [key, value] : list) {
    if (section_of(key) != section) {
      section = section_of(key);
      text += fmt::format("{}{}:\n", text.empty() ? "" : "\n", section);
    }
    text += fmt::format("  {}: {}\n", name_of(key), spelling(value));
  }
  return text;
}

std::optional<std::vector<double>> numbers_in(std::string_view value) {
  std::vector<double> numbers;
  for (const std::string_view item : items_of(unquote(value))) {
    const std::optional<bool> on = to_switch(item);
    const std::optional<double> number = on ? std::optional(*on ? 1.0 : 0.0) : to_ratio(item);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers.empty() ? std::nullopt : std::optional(numbers);
}

Parameters::Parameters(std::string_view text, std::string file_name, Faults* faults, Strays strays)
    : file_name_(std::move(file_name)), faults_(faults) {
  Faults own;
  for (Setting& setting :
       parse_settings(text, file_name_, strays, faults != nullptr ? *faults : own, of_syntax_))
    set(std::move(setting));
  own.raise();
}

void Parameters::set(Setting setting) {
  const std::string key = lower(setting.key);
  settings_[key] = std::move(setting);
}

void Parameters::withdraw(std::string_view key) {
  if (const auto setting = settings_.extract(lower(key)))
    withdrawn_[std::string(key)] = unquote(setting.mapped().value);
}

const Setting* Parameters::given(std::string_view key) const {
  const auto found = settings_.find(lower(key));
  return found == settings_.end() ? nullptr : &found->second;
}

bool Parameters::has(std::string_view key) { return find(key, false).has_value(); }

bool Parameters::has_section(std::string_view section) const {
  const std::string prefix = lower(section) + ':';
  const auto first = settings_.lower_bound(prefix);
  return first != settings_.end() && first->first.starts_with(prefix);
}

void Parameters::refuse_undeclared_keys(std::string_view section, std::string_view reason) const {
  for (const auto& [key, setting] : settings_) {
    if (section_of(key) != lower(section) || find_key(key) != nullptr) continue;
    std::vector<std::string> declared;
    for (const KeyInfo& known : key_sections().find(section)->second.keys) declared.push_back(known.name);
    const std::optional<std::string> meant = nearest(key, declared);
    refuse(setting.key, fmt::format("That is not a known key.{} {}",
                                    meant ? fmt::format(" Did you mean {}?", *meant) : "", reason));
  }
}

std::optional<std::string_view> Parameters::find(std::string_view key, bool is_required) {
  const std::string lower_key = lower(key);
  known_[lower_key] = key;
  if (const auto found = settings_.find(lower_key); found != settings_.end()) {
    return unquote(found->second.value);
  }
  if (!is_required) return std::nullopt;
  if (const auto value = default_of(key)) return value;

  std::vector<std::string> strangers;
  for (const auto& [other, setting] : settings_) {
    if (!is_known(other)) strangers.push_back(setting.key);
  }
  const auto slip = nearest(key, strangers);
  complain(fmt::format("{}: the key {} is required.{}", file_name_, key,
                       slip ? fmt::format(" The nearest one given is {}.", *slip) : ""));
  return std::nullopt;
}

std::optional<double> Parameters::number(std::string_view key, std::string_view value, Limits range) const {
  const std::optional<double> x = to_ratio(value);
  // Put so that a bound of NaN, from another key's fault, allows all.
  const bool outside =
      x && (range.open ? *x <= range.low || *x >= range.high : *x < range.low || *x > range.high);
  if (x && !outside) return x;
  complain(fault_of(
      key, fmt::format("It must be {}.", x ? range.text() : "a finite number, such as 0.25 or 1e-3")));
  return std::nullopt;
}

double Parameters::real(std::string_view key, Limits range, std::optional<double> fallback) {
  const auto value = find(key, !fallback);
  if (!fallback) fallback = to_ratio(default_of(key).value_or(""));
  const double x =
      (value ? number(key, *value, range_of(key, range)) : std::nullopt).value_or(fallback.value_or(unknown));
  used_[std::string(key)] = fmt::to_string(x);
  return x;
}

float Parameters::single(std::string_view key, Limits range, std::optional<float> fallback) {
  const double wide = real(key, range, fallback);
  const auto x = static_cast<float>(wide);
  if (std::abs(wide) > 0 && !std::isnormal(x)) {
    complain(fault_of(key, "It does not fit in single precision."));
  }
  used_[std::string(key)] = fmt::to_string(x);
  return x;
}

int Parameters::integer(std::string_view key, Limits range) {
  range = range_of(key, range);
  double x = real(key, range);
  if (x != std::floor(x) || std::abs(x) > std::numeric_limits<int>::max()) {
    if (!std::isnan(x)) complain(fault_of(key, "It must be a whole number below 2^31."));
    x = to_number(default_of(key).value_or("")).value_or(0);
  }
  // What stands in for a faulty value is in range too.
  return static_cast<int>(std::fmin(std::fmax(x, range.low), range.high));
}

bool Parameters::flag(std::string_view key) {
  bool on = false;
  if (const auto value = find(key, true)) {
    const std::optional<bool> state = to_switch(*value);
    if (!state) complain(fault_of(key, "It must be 0 or 1."));
    on = state.value_or(false);
  }
  used_[std::string(key)] = on ? "1" : "0";
  return on;
}

std::string Parameters::text(std::string_view key, std::optional<std::string_view> fallback) {
  const auto value = find(key, !fallback);
  if (value && value->empty()) complain(fault_of(key, "It must not be empty."));
  return used_[std::string(key)] = value.value_or(fallback.value_or(""));
}

std::vector<double> Parameters::reals(std::string_view key, std::vector<double> fallback) {
  std::vector<double> list = std::move(fallback);
  if (const auto value = find(key, default_of(key).has_value())) {
    const std::vector<std::string_view> items = items_of(*value);
    if (items.size() != list.size()) {
      complain(fault_of(key, fmt::format("It must be {} numbers with commas between them.", list.size())));
      return list;
    }
    for (std::size_t i = 0; i < list.size(); ++i) list[i] = number(key, items[i], {}).value_or(list[i]);
  }
  used_[std::string(key)] = fmt::format("[{}]", fmt::join(list, ", "));
  return list;
}

std::vector<double> Parameters::list(std::string_view key, std::size_t longest) {
  const std::size_t count = items_of(find(key, true).value_or("")).size();
  if (count >= 1 && count <= longest) return reals(key, std::vector<double>(count));
  complain(fault_of(key, fmt::format("It must be 1 to {} numbers with commas between them.", longest)));
  return {};
}

Vec3d Parameters::vector(std::string_view key) {
  const std::vector<double> list = reals(key, {0, 0, 0});
  return {list[0], list[1], list[2]};
}

std::size_t Parameters::choice(std::string_view key, const std::vector<std::string_view>& names,
                               std::optional<std::string_view> fallback) {
  const auto hyphenated = [](std::string_view name) {
    std::string spelt = lower(name);
    std::ranges::replace(spelt, '_', '-');
    return spelt;
  };
  const std::string given = text(key, fallback);
  const auto found = std::ranges::find(names, hyphenated(given), hyphenated);
  if (found == names.end()) {
    if (!given.empty())
      complain(fault_of(key, fmt::format("Starling has only: {}.", fmt::join(names, ", "))));
    return 0;
  }
  used_[std::string(key)] = *found;
  return found - names.begin();
}

void Parameters::ignore(std::string_view section, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const std::string key = fmt::format("{}:{}", section, name);
    if (key.ends_with('*')) {
      known_prefixes_.insert(lower(key.substr(0, key.size() - 1)));
    } else {
      known_[lower(key)] = key;
    }
  }
}

void Parameters::expect_declared_keys() {
  for (const auto& [name, section] : key_sections()) {
    for (const KeyInfo& key : section.keys) known_[lower(key.name)] = key.name;
    for (const std::string_view unread : section.unread) ignore(name, {unread});
  }
}

std::string Parameters::fault_of(std::string_view key, std::string_view reason) const {
  const auto found = settings_.find(lower(key));
  if (found == settings_.end()) return fmt::format("{}: {} is not set. {}", file_name_, key, reason);
  return fmt::format("{}: {} is {}. {}", found->second.origin, key, excerpt(found->second.value), reason);
}

void Parameters::complain(const std::string& fault) const {
  if (faults_ == nullptr) throw InputError(fault);
  faults_->add(fault);
}

void Parameters::refuse(std::string_view key, std::string_view reason) const {
  throw InputError(fault_of(key, reason));
}

ParameterList Parameters::unused() const {
  ParameterList list = withdrawn_;
  for (const auto& [key, setting] : settings_) {
    const auto proper = known_.find(key);
    if (proper == known_.end() || !used_.contains(proper->second)) list[setting.key] = unquote(setting.value);
  }
  return list;
}

bool Parameters::is_known(const std::string& lower_key) const {
  return known_.contains(lower_key) || std::ranges::any_of(known_prefixes_, [&](const auto& prefix) {
           return lower_key.starts_with(prefix);
         });
}

Warnings Parameters::unknown_keys() const {
  std::set<std::string_view> sections;
  std::vector<std::string> keys;
  for (const auto& [key, proper] : known_) {
    sections.insert(section_of(key));
    keys.push_back(proper);
  }

  Warnings warnings = of_syntax_;
  for (const auto& [key, setting] : settings_) {
    if (is_known(key)) continue;
    if (warnings.size() >= Faults::most_listed) {
      warnings.push_back(fmt::format("{} has more unknown keys. See unused_parameters.yml.", file_name_));
      break;
    }
    const auto meant = nearest(key, keys);
    if (!meant && !sections.contains(section_of(key))) continue;
    warnings.push_back(fmt::format("{}: {} is not a known key and has no effect.{}", setting.origin,
                                   setting.key, meant ? fmt::format(" Did you mean {}?", *meant) : ""));
  }
  return warnings;
}

}  // namespace starling
