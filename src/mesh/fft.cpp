#include "mesh/fft.hpp"

#include <fftw3.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <type_traits>

#include "base/error.hpp"
#include "mesh/slabs.hpp"

namespace starling::mesh {
namespace {

using Plan = std::shared_ptr<std::remove_pointer_t<fftwf_plan>>;

/// FFTW's planner serves one thread at a time, and a process may hold several simulations.
std::unique_lock<std::recursive_mutex> lock_planner() {
  static std::recursive_mutex planner;
  return std::unique_lock(planner);
}

void destroy(fftwf_plan plan) {
  const auto lock = lock_planner();
  fftwf_destroy_plan(plan);
}

Plan checked(fftwf_plan plan) {
  if (plan == nullptr) throw RunError("FFTW cannot plan the transforms of the mesh.");
  return {plan, destroy};
}

fftwf_complex* native(const Aligned<Mode>& modes) { return reinterpret_cast<fftwf_complex*>(modes.data()); }

constexpr int block = Slabs::columns_at_once;

int padded(int modes) { return (modes + block - 1) / block * block; }

Aligned<Mode> zeros(int lines, int length) {
  Aligned<Mode> modes(static_cast<std::size_t>(lines) * length);
  std::ranges::fill(modes.span(), Mode{});
  return modes;
}

/// A block of columns at a time is copied out, which keeps it in the nearest cache.
void transform_across(const Plan& plan, int side, std::span<Mode> sheet) {
  const Aligned<Mode> from(static_cast<std::size_t>(side) * block), to(from.span().size());
  const std::size_t length = sheet.size() / side, size = from.span().size();
  for (std::size_t column = 0; column < length; column += block) {
    for (std::size_t i = 0, at = column; i < size; i += block, at += length)
      std::memcpy(from.data() + i, &sheet[at], block * sizeof(Mode));
    fftwf_execute_dft(plan.get(), native(from), native(to));
    for (std::size_t i = 0, at = column; i < size; i += block, at += length)
      std::memcpy(&sheet[at], to.data() + i, block * sizeof(Mode));
  }
}

}  // namespace

/// One axis at a time and never in place: FFTW's untimed plans for anything else take twice as long.
struct Fft::Plans {
  Plan forward_along, backward_along, forward_across, backward_across;
};

// Pairs of rows of an odd length would not be aligned.
Fft::Fft(int side, int modes)
    : side_(side),
      line_(padded(modes)),
      wide_line_(padded(side / 2 + 1)),
      rows_at_once_(side % 2 == 0 ? Slabs::rows_at_once : side),
      plans_(std::make_unique<Plans>()) {
  const auto lock = lock_planner();
  const Aligned<float> rows(static_cast<std::size_t>(rows_at_once_) * side);
  const Aligned<Mode> lines = zeros(rows_at_once_, wide_line_), from = zeros(side, block),
                      to = zeros(side, block);
  const auto across = [&](int sign) {
    return checked(fftwf_plan_many_dft(1, &side, block, native(from), nullptr, block, 1, native(to), nullptr,
                                       block, 1, sign, FFTW_ESTIMATE));
  };
  plans_->forward_along =
      checked(fftwf_plan_many_dft_r2c(1, &side, rows_at_once_, rows.data(), nullptr, 1, side, native(lines),
                                      nullptr, 1, wide_line_, FFTW_ESTIMATE));
  plans_->backward_along =
      checked(fftwf_plan_many_dft_c2r(1, &side, rows_at_once_, native(lines), nullptr, 1, wide_line_,
                                      rows.data(), nullptr, 1, side, FFTW_ESTIMATE));
  plans_->forward_across = across(FFTW_FORWARD);
  plans_->backward_across = across(FFTW_BACKWARD);
}

Fft::~Fft() = default;

void Fft::forward_along(const Aligned<float>& rows, const Lines& take) const {
  const Aligned<Mode> lines = zeros(rows_at_once_, wide_line_);
  for (int row = 0; row < std::ssize(rows.span()) / side_; row += rows_at_once_) {
    fftwf_execute_dft_r2c(plans_->forward_along.get(), rows.data() + std::ptrdiff_t{row} * side_,
                          native(lines));
    for (int i = 0; i < rows_at_once_; ++i)
      take(row + i, lines.span().subspan(static_cast<std::size_t>(i) * wide_line_, line_));
  }
}

void Fft::backward_along(const Lines& give, const Aligned<float>& rows) const {
  const Aligned<Mode> lines = zeros(rows_at_once_, wide_line_);
  for (int row = 0; row < std::ssize(rows.span()) / side_; row += rows_at_once_) {
    for (int i = 0; i < rows_at_once_; ++i) {
      const std::span<Mode> line = lines.span().subspan(static_cast<std::size_t>(i) * wide_line_, wide_line_);
      give(row + i, line.first(line_));
      std::ranges::fill(line.subspan(line_), Mode{});  // The last transform has overwritten them.
    }
    fftwf_execute_dft_c2r(plans_->backward_along.get(), native(lines),
                          rows.data() + std::ptrdiff_t{row} * side_);
  }
}

void Fft::forward_across(std::span<Mode> sheet) const {
  transform_across(plans_->forward_across, side_, sheet);
}
void Fft::backward_across(std::span<Mode> sheet) const {
  transform_across(plans_->backward_across, side_, sheet);
}

}  // namespace starling::mesh
