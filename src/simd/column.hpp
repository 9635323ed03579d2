#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "simd/buffer.hpp"

namespace starling::simd {

/// Floats to be read in vectors, which take no memory to speak of when all are the same.
class Column {
 public:
  void assign(std::span<const float> values) {
    stride_ = std::ranges::adjacent_find(values, std::not_equal_to{}) == values.end() ? 0 : 1;
    values_.assign(stride_ * values.size() + max_width, values.empty() ? 0 : values.front());
    std::ranges::copy(values.first(stride_ * values.size()), values_.begin());
  }

  /// A whole vector can be read from here. Its lanes past the column's end hold any of the values.
  const float& operator[](std::size_t i) const { return values_[stride_ * i]; }

  /// How far apart in memory its values are: 0 or 1.
  [[nodiscard]] std::size_t stride() const { return stride_; }

  void list_fields(auto& archive) { archive(stride_, values_); }

 private:
  std::size_t stride_ = 0;
  Buffer<float> values_;
};

}  // namespace starling::simd
