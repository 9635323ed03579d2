#pragma once

#include <gmock/gmock.h>

#include <string>

#include "base/error.hpp"

namespace starling::io {

/// Matches a function that throws an InputError whose message contains `words`.
inline auto is_refused_with(const std::string& words) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(words));
}

}  // namespace starling::io
