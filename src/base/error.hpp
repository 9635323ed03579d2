#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace starling {

/// A fault whose message names the cause and the remedy, for the user to read.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  template <class First, class... Rest>
  Error(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest)
      : std::runtime_error(fmt::format(format, std::forward<First>(first), std::forward<Rest>(rest)...)) {}
};

/// The flags, parameters or initial conditions are wrong: exit status 2.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The run cannot go on: exit status 1.
class RunError : public Error {
 public:
  using Error::Error;
};

}  // namespace starling
