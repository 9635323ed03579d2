#include "mesh/fft.hpp"

#include <fftw3.h>

#include <type_traits>
#include <utility>

#include "base/error.hpp"

namespace starling::mesh {
namespace {

using Plan = std::shared_ptr<std::remove_pointer_t<fftwf_plan>>;

Plan checked(fftwf_plan plan) {
  if (plan == nullptr) throw RunError("FFTW cannot plan the transforms of the mesh.");
  return {plan, fftwf_destroy_plan};
}

fftwf_complex* native(const Aligned<Mode>& sheet) { return reinterpret_cast<fftwf_complex*>(sheet.data()); }

}  // namespace

/// One axis at a time and never in place: FFTW's untimed plans for anything else take twice as long.
struct Fft::Plans {
  Plan forward_along, backward_along, forward_across, backward_across;
};

Fft::Fft(int side) : side_(side), plans_(std::make_unique<Plans>()) {
  const Aligned<float> plane = new_plane();
  const Aligned<Mode> from = new_sheet(), to = new_sheet();
  const int line = static_cast<int>(line_size());
  const auto across = [&](int sign) {
    return checked(fftwf_plan_many_dft(1, &side, line, native(from), nullptr, line, 1, native(to), nullptr,
                                       line, 1, sign, FFTW_ESTIMATE));
  };
  plans_->forward_along = checked(fftwf_plan_many_dft_r2c(1, &side, side, plane.data(), nullptr, 1, side,
                                                          native(to), nullptr, 1, line, FFTW_ESTIMATE));
  plans_->backward_along = checked(fftwf_plan_many_dft_c2r(1, &side, side, native(from), nullptr, 1, line,
                                                           plane.data(), nullptr, 1, side, FFTW_ESTIMATE));
  plans_->forward_across = across(FFTW_FORWARD);
  plans_->backward_across = across(FFTW_BACKWARD);
}

Fft::~Fft() = default;

Aligned<Mode> Fft::forward(Aligned<float> plane) const {
  Aligned<Mode> sheet = new_sheet();
  fftwf_execute_dft_r2c(plans_->forward_along.get(), plane.data(), native(sheet));
  forward_across(sheet);
  return sheet;
}

Aligned<float> Fft::backward(Aligned<Mode> sheet) const {
  Aligned<float> plane = new_plane();
  backward_across(sheet);
  fftwf_execute_dft_c2r(plans_->backward_along.get(), native(sheet), plane.data());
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
