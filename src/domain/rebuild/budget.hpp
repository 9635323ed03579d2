#pragma once

#include <algorithm>

namespace starling::engine {

/// Allows a remedy once as much time has been lost as it last took.
class Budget {
 public:
  void add_loss(double seconds) { lost_ += seconds; }
  [[nodiscard]] double lost() const { return lost_; }
  [[nodiscard]] bool allows(double extra_price = 0) const {
    return lost_ >= patience_ * (price_ + extra_price);
  }

  void spend(double price, bool has_helped) {
    constexpr double most_patience = 64;
    patience_ = has_helped ? std::max(patience_ / 2, 1.0) : std::min(2 * patience_, most_patience);
    price_ = price;
    lost_ = 0;
  }

 private:
  double lost_ = 0, price_ = 0;

  /// Grows while the remedy gains little: one cell may outweigh a rank, and clocks are noisy.
  double patience_ = 1;
};

}  // namespace starling::engine
