#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace starling {

/// How the installed libraries answer bad input.
template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw std::invalid_argument(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace starling
