#pragma once

#include <cstdio>
#include <exception>

#include "base/error.hpp"

namespace starling::cli {

inline void report(const std::exception& error) {
  std::fprintf(stderr, "starling: error: %s\n", error.what());
}

/// The exit status: 2 for bad input, 1 for a failed run.
inline int status_of(const std::exception& error) {
  return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
}

}  // namespace starling::cli
