#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "comm/world.hpp"

namespace starling::comm {

/// A sum whose bits do not depend on which rank holds which term. The terms are numbered from 0 without a
/// gap, and are added in pairs, then in pairs of pairs. A rank adds up what it can by itself, so that few
/// partial sums travel if it holds runs of numbers. T has `+=`, and T{} is the sum of nothing.
template <Plain T>
class OrderedSum {
 public:
  void add(std::uint32_t number, const T& term) { parts_.push_back({number, 1, term}); }

  /// Collective.
  [[nodiscard]] T total(const World& world) const {
    T sum{};
    for (const Part& part : paired(world.all_gather(paired(parts_)))) sum += part.sum;
    return sum;
  }

 private:
  /// Its size is a power of two that divides its first number.
  struct Part {
    std::uint64_t first, size;
    T sum;
  };

  static bool are_halves(const Part& lower, const Part& upper) {
    return lower.size == upper.size && (lower.first ^ upper.first) == lower.size;
  }

  static std::vector<Part> paired(std::vector<Part> parts) {
    std::ranges::sort(parts, {}, &Part::first);
    std::vector<Part> done;
    for (const Part& part : parts) {
      for (done.push_back(part); done.size() > 1 && are_halves(done.end()[-2], done.back());
           done.pop_back()) {
        done.end()[-2].sum += done.back().sum;
        done.end()[-2].size *= 2;
      }
    }
    return done;
  }

  std::vector<Part> parts_;
};

}  // namespace starling::comm
