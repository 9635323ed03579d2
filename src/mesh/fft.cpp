#include "mesh/fft.hpp"

#include <fftw3.h>

#include <type_traits>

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

struct Fft::Plans {
  Plan forward, backward, forward_across, backward_across;
};

Fft::Fft(int side) : side_(side), plans_(std::make_unique<Plans>()) {
  const Aligned<float> plane = new_plane();
  const Aligned<Mode> sheet = new_sheet();
  const auto across = [&, line = static_cast<int>(line_size())](int sign) {
    return checked(fftwf_plan_many_dft(1, &side, line, native(sheet), nullptr, line, 1, native(sheet),
                                       nullptr, line, 1, sign, FFTW_ESTIMATE));
  };
  plans_->forward = checked(fftwf_plan_dft_r2c_2d(side, side, plane.data(), native(sheet), FFTW_ESTIMATE));
  plans_->backward = checked(fftwf_plan_dft_c2r_2d(side, side, native(sheet), plane.data(), FFTW_ESTIMATE));
  plans_->forward_across = across(FFTW_FORWARD);
  plans_->backward_across = across(FFTW_BACKWARD);
}

Fft::~Fft() = default;

Aligned<Mode> Fft::forward(Aligned<float> plane) const {
  Aligned<Mode> sheet = new_sheet();
  fftwf_execute_dft_r2c(plans_->forward.get(), plane.data(), native(sheet));
  return sheet;
}

Aligned<float> Fft::backward(Aligned<Mode> sheet) const {
  Aligned<float> plane = new_plane();
  fftwf_execute_dft_c2r(plans_->backward.get(), native(sheet), plane.data());
  return plane;
}

void Fft::forward_across(Aligned<Mode>& sheet) const {
  fftwf_execute_dft(plans_->forward_across.get(), native(sheet), native(sheet));
}

void Fft::backward_across(Aligned<Mode>& sheet) const {
  fftwf_execute_dft(plans_->backward_across.get(), native(sheet), native(sheet));
}

}  // namespace starling::mesh
