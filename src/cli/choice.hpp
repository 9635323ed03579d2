#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Options that take one of a few words.
namespace starling::cli {

template <class Policy>
using Name = std::pair<std::string_view, Policy>;
template <class Policy, std::size_t count>
using Names = std::array<Name<Policy>, count>;

template <class Policy, std::size_t count>
std::string name_in(const Names<Policy, count>& names, Policy policy) {
  return std::string(std::ranges::find(names, policy, &Name<Policy>::second)->first);
}

template <class Policy, std::size_t count>
void add_choice(CLI::App& command, const std::string& flag, Policy& policy, const Names<Policy, count>& names,
                const std::string& help) {
  const auto choose = [&policy, &names](std::string_view name) {
    policy = std::ranges::find(names, name, &Name<Policy>::first)->second;
  };
  command.add_option_function<std::string>(flag, choose, help)
      ->check(CLI::IsMember(std::vector<std::pair<std::string, Policy>>(names.begin(), names.end())))
      ->default_str(name_in(names, policy));
}

}  // namespace starling::cli
