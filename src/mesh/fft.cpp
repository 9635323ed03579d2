#include "mesh/fft.hpp"

#include <fftw3.h>

#include <algorithm>
#include <mutex>
#include <type_traits>
#include <utility>

#include "base/error.hpp"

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

/// FFTW does not change the input of a complex transform that is out of place.
fftwf_complex* native(const Mode* sheet) {
  return reinterpret_cast<fftwf_complex*>(const_cast<Mode*>(sheet));
}
fftwf_complex* native(const Aligned<Mode>& sheet) { return native(sheet.data()); }

std::size_t padded(int modes) { return (static_cast<std::size_t>(modes) + 3) / 4 * 4; }

}  // namespace

/// One axis at a time and never in place: FFTW's untimed plans for anything else take twice as long.
struct Fft::Plans {
  Plan forward_along, backward_along;
  Plan forward_from_wide, backward_to_wide, forward_across, backward_across;
};

Fft::Fft(int side, int modes)
    : side_(side), line_(padded(modes)), wide_line_(padded(side / 2 + 1)), plans_(std::make_unique<Plans>()) {
  const auto lock = lock_planner();
  const Aligned<float> plane = new_plane();
  const Aligned<Mode> from = new_wide_sheet(), to = new_wide_sheet();
  const int line = static_cast<int>(line_), wide = static_cast<int>(wide_line_);
  const auto across = [&](int sign, int from_line, int to_line) {
    return checked(fftwf_plan_many_dft(1, &side, line, native(from), nullptr, from_line, 1, native(to),
                                       nullptr, to_line, 1, sign, FFTW_ESTIMATE));
  };
  plans_->forward_along = checked(fftwf_plan_many_dft_r2c(1, &side, side, plane.data(), nullptr, 1, side,
                                                          native(to), nullptr, 1, wide, FFTW_ESTIMATE));
  plans_->backward_along = checked(fftwf_plan_many_dft_c2r(1, &side, side, native(from), nullptr, 1, wide,
                                                           plane.data(), nullptr, 1, side, FFTW_ESTIMATE));
  plans_->forward_from_wide = across(FFTW_FORWARD, wide, line);
  plans_->backward_to_wide = across(FFTW_BACKWARD, line, wide);
  plans_->forward_across = across(FFTW_FORWARD, line, line);
  plans_->backward_across = across(FFTW_BACKWARD, line, line);
}

Fft::~Fft() = default;

Aligned<Mode> Fft::new_wide_sheet() const {
  Aligned<Mode> sheet(side_ * wide_line_);
  std::ranges::fill(sheet.span(), Mode{});
  return sheet;
}

void Fft::forward(const Aligned<float>& plane, std::span<Mode> sheet) const {
  const Aligned<Mode> wide = new_wide_sheet();
  fftwf_execute_dft_r2c(plans_->forward_along.get(), plane.data(), native(wide));
  fftwf_execute_dft(plans_->forward_from_wide.get(), native(wide), native(sheet.data()));
}

Aligned<float> Fft::backward(std::span<const Mode> sheet) const {
  const Aligned<Mode> wide = new_wide_sheet();
  Aligned<float> plane = new_plane();
  fftwf_execute_dft(plans_->backward_to_wide.get(), native(sheet.data()), native(wide));
  fftwf_execute_dft_c2r(plans_->backward_along.get(), native(wide), plane.data());
  return plane;
}

void Fft::forward_across(Aligned<Mode>& sheet) const {
  const Aligned<Mode> from = std::exchange(sheet, new_sheet());
  fftwf_execute_dft(plans_->forward_across.get(), native(from), native(sheet));
}

void Fft::backward_across(Aligned<Mode>& sheet) const {
  const Aligned<Mode> from = std::exchange(sheet, new_sheet());
  fftwf_execute_dft(plans_->backward_across.get(), native(from), native(sheet));
}

}  // namespace starling::mesh
