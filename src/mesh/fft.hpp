#pragma once

#include <complex>
#include <memory>

#include "mesh/aligned.hpp"

namespace starling::mesh {

using Mode = std::complex<float>;

/// The serial, unnormalised transforms from which a distributed one is made. They are planned without
/// timing and run on arrays of one alignment, so their rounding is the same on every rank and thread.
///
/// A plane holds side x side values. A sheet holds side lines of side / 2 + 1 modes, which run along z.
/// Any number of threads may transform at once, but only one may construct or destroy.
class Fft {
 public:
  explicit Fft(int side);
  ~Fft();

  [[nodiscard]] std::size_t line_size() const { return side_ / 2 + 1; }
  [[nodiscard]] Aligned<float> new_plane() const { return Aligned<float>(side_ * side_); }
  [[nodiscard]] Aligned<Mode> new_sheet() const { return Aligned<Mode>(side_ * line_size()); }

  /// Along both axes. The input is used up.
  [[nodiscard]] Aligned<Mode> forward(Aligned<float> plane) const;
  [[nodiscard]] Aligned<float> backward(Aligned<Mode> sheet) const;

  /// From line to line only.
  void forward_across(Aligned<Mode>& sheet) const;
  void backward_across(Aligned<Mode>& sheet) const;

 private:
  struct Plans;

  std::size_t side_;
  std::unique_ptr<Plans> plans_;
};

}  // namespace starling::mesh
