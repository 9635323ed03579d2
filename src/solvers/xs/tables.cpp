#include "solvers/xs/tables.hpp"

#include <limits>

namespace starling::xs {
namespace {

constexpr std::size_t padding = 4 * Tables::widest_window;

void write_swept(std::span<const Point> points, SweptPoint* out) {
  constexpr double largest = std::numeric_limits<double>::max();
  const auto point = [&](std::size_t i) { return points[std::min(i, points.size() - 1)]; };
  for (std::size_t i = 0; i < points.size() + padding; ++i) {
    out[i] = {point(i), std::min((1 + 0x1p-51) / (point(i + 1).energy - point(i).energy), largest)};
  }
}

}  // namespace

Tables::Tables(tasks::Scheduler& scheduler, std::span<const std::size_t> lengths, const Fill& fill,
               Layout layout, const Search& search)
    : grids_(scheduler.workers()), index_(scheduler, load(scheduler, lengths, fill, layout), search) {}

std::span<const Grid> Tables::load(tasks::Scheduler& scheduler, std::span<const std::size_t> lengths,
                                   const Fill& fill, Layout layout) {
  const bool plain = layout == Layout::plain;
  const std::size_t stride = (plain ? sizeof(Point) : sizeof(SweptPoint)) / sizeof(double);
  std::vector<std::size_t> starts{0};
  for (const std::size_t length : lengths)
    starts.push_back(starts.back() + stride * (length + (plain ? 0 : padding)));
  values_ = {scheduler.memory(), starts.back(), scheduler.memory().usual()};

  for (tasks::WorkerId worker = 0; worker < grids_.size(); ++worker) {
    for (std::size_t n = 0; n < lengths.size(); ++n) {
      grids_[worker].push_back({.data = &values_.seen_by(worker)[starts[n]],
                                .stride = stride,
                                .last_interval = static_cast<std::uint32_t>(lengths[n] - 2)});
    }
  }

  const tasks::Task each = loading_task(scheduler, values_.span().size_bytes() / lengths.size());
  scheduler.for_each(each, lengths.size(), [&](std::size_t n, tasks::WorkerId) {
    double* data = &values_.span()[starts[n]];
    if (plain) return fill(n, {reinterpret_cast<Point*>(data), lengths[n]});
    std::vector<Point> points(lengths[n]);
    fill(n, points);
    write_swept(points, reinterpret_cast<SweptPoint*>(data));
  });
  values_.publish();
  return grids_[0];
}

}  // namespace starling::xs
