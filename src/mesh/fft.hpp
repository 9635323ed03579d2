#pragma once

#include <complex>
#include <memory>
#include <span>

#include "mesh/aligned.hpp"

namespace starling::mesh {

using Mode = std::complex<float>;

/// The serial, unnormalised transforms from which a distributed one is made. They are planned without
/// timing and run on arrays of one alignment, so their rounding is the same on every rank and thread.
///
/// A plane holds side x side values. A sheet holds side lines of modes, which run along z from the mean on.
/// Any number of threads may transform at once, but only one may construct or destroy.
class Fft {
 public:
  /// Lines keep at least the first so many `modes`, of side / 2 + 1, and the others count as zero.
  Fft(int side, int modes);
  ~Fft();

  /// It is a multiple of four, which aligns sheets that follow each other and fills FFTW's vectors.
  [[nodiscard]] std::size_t line_size() const { return line_; }
  [[nodiscard]] Aligned<float> new_plane() const { return Aligned<float>(side_ * side_); }
  [[nodiscard]] Aligned<Mode> new_sheet() const { return Aligned<Mode>(side_ * line_size()); }

  /// Along both axes.
  void forward(const Aligned<float>& plane, std::span<Mode> sheet) const;
  [[nodiscard]] Aligned<float> backward(std::span<const Mode> sheet) const;

  /// From line to line only.
  void forward_across(Aligned<Mode>& sheet) const;
  void backward_across(Aligned<Mode>& sheet) const;

 private:
  struct Plans;

  /// With lines of all modes, and of zeros.
  [[nodiscard]] Aligned<Mode> new_wide_sheet() const;

  std::size_t side_, line_, wide_line_;
  std::unique_ptr<Plans> plans_;
};

}  // namespace starling::mesh
