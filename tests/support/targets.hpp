#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "simd/targets.hpp"

namespace starling::test {

/// Runs `check` under each instruction set, and names that in any failure.
inline void on_each_target(const std::function<void()>& check) {
  simd::for_each_target([&] {
    SCOPED_TRACE(simd::target_name());
    check();
  });
}

}  // namespace starling::test
