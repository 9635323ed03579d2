#pragma once

#include <limits>

namespace starling::app {

/// Extrapolates from the recent past, the last half to three quarters of the time so far, because the pace
/// of a run changes as structure forms.
class Forecast {
 public:
  /// To be called after each step. `work_left` is in any unit. Infinite until some work has been seen done.
  double seconds_left(double now, double work_left) {
    if (earlier_.time < 0) earlier_ = later_ = {now, work_left};
    if (now >= 2 * later_.time && work_left < later_.work_left) {
      earlier_ = later_;
      later_ = {now, work_left};
    }
    const double done = earlier_.work_left - work_left;
    return done > 0 ? (now - earlier_.time) * work_left / done : std::numeric_limits<double>::infinity();
  }

 private:
  struct Moment {
    double time = -1, work_left = 0;
  };
  Moment earlier_, later_;
};

}  // namespace starling::app
