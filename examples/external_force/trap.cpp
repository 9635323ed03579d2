// Starling with a force of its user's: a harmonic trap. The program takes the flags and files of `starling`.
#include <cstddef>
#include <starling/simulation.hpp>

namespace {

class Trap final : public starling::ExternalField {
 public:
  Trap(const Vector& centre, double frequency) : centre_(centre), frequency_(frequency) {}

  [[nodiscard]] Value at(const Vector& position, double /*time*/) const override {
    Value value;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double offset = position[axis] - centre_[axis];
      value.acceleration[axis] = -frequency_ * frequency_ * offset;
      value.potential -= 0.5 * value.acceleration[axis] * offset;
    }
    return value;
  }

  [[nodiscard]] double longest_step(const Vector& /*position*/, const Vector& /*velocity*/,
                                    double /*time*/) const override {
    return 0.02 / frequency_;
  }

 private:
  Vector centre_;
  double frequency_;  ///< Angular.
};

}  // namespace

int main(int argc, char** argv) { return starling::simulate(argc, argv, Trap({32, 32, 32}, 0.5)); }
