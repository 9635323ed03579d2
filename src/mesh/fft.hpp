#pragma once

#include <complex>
#include <functional>
#include <memory>
#include <span>

#include "mesh/aligned.hpp"

namespace starling::mesh {

using Mode = std::complex<float>;

/// The serial, unnormalised transforms from which a distributed one is made. They are planned without
/// timing and run on arrays of one alignment, so their rounding is the same on every rank and thread.
///
/// A row holds `side` values along z, and a line their modes from the mean on. A sheet holds `side` lines, or
/// the same columns of each. Any number of threads may transform at once.
class Fft {
 public:
  /// Lines keep at least the first so many `modes`, of side / 2 + 1, and the others count as zero.
  Fft(int side, int modes);
  ~Fft();

  /// It is a multiple of Slabs::columns_at_once.
  [[nodiscard]] int line_size() const { return line_; }

  /// Called with the number of each row, and its line.
  using Lines = std::function<void(int, std::span<Mode>)>;

  /// The rows are a whole plane's, or a multiple of Slabs::rows_at_once.
  void forward_along(const Aligned<float>& rows, const Lines& take) const;
  void backward_along(const Lines& give, const Aligned<float>& rows) const;

  /// From line to line.
  void forward_across(std::span<Mode> sheet) const;
  void backward_across(std::span<Mode> sheet) const;

 private:
  struct Plans;

  int side_, line_, wide_line_, rows_at_once_;
  std::unique_ptr<Plans> plans_;
};

}  // namespace starling::mesh
