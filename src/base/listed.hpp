#pragma once

#include <fmt/ranges.h>

#include <string>
#include <string_view>
#include <vector>

/// One line of a list of alternatives: the address of a constant that its own file defines.
#define STARLING_LISTED(Type, constant) \
  [] {                                  \
    extern const Type constant;         \
    return &(constant);                 \
  }()

namespace starling {

std::vector<std::string_view> names_of(const auto& list) {
  std::vector<std::string_view> names;
  for (const auto* entry : list) names.push_back(entry->name);
  return names;
}

/// For the manual.
std::string choice_among(const auto& list, std::string_view more) noexcept {
  return fmt::format("One of `{}`. {}", fmt::join(names_of(list), "`, `"), more);
}

}  // namespace starling
