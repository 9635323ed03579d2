#include "xs/tables.hpp"

#include <limits>

namespace starling::xs {
namespace {

constexpr std::size_t columns = 1 + channels;
static_assert(sizeof(Point) == columns * sizeof(double));

void write_by_channel(std::span<const Point> points, double* data, std::size_t column_stride) {
  for (std::size_t i = 0; i < points.size(); ++i) {
    data[i] = points[i].energy;
    for (std::size_t k = 0; k < channels; ++k) data[(1 + k) * column_stride + i] = points[i].sigma[k];
  }
  std::fill(data + points.size(), data + column_stride, std::numeric_limits<double>::infinity());
}

}  // namespace

Tables::Tables(tasks::Scheduler& scheduler, std::span<const std::size_t> lengths, const Fill& fill,
               Layout layout, const Search& search)
    : grids_(scheduler.workers()), index_(scheduler, load(scheduler, lengths, fill, layout), search) {}

std::span<const Grid> Tables::load(tasks::Scheduler& scheduler, std::span<const std::size_t> lengths,
                                   const Fill& fill, Layout layout) {
  const bool by_point = layout == Layout::by_point;
  std::vector<std::size_t> starts{0};
  for (const std::size_t length : lengths) {
    starts.push_back(starts.back() + columns * (by_point ? length : length + padding));
  }
  values_ = {scheduler.memory(), starts.back(), scheduler.memory().usual()};

  for (tasks::WorkerId worker = 0; worker < grids_.size(); ++worker) {
    for (std::size_t n = 0; n < lengths.size(); ++n) {
      grids_[worker].push_back({.data = &values_.seen_by(worker)[starts[n]],
                                .point_stride = by_point ? columns : 1,
                                .column_stride = by_point ? 1 : lengths[n] + padding,
                                .last_interval = static_cast<std::uint32_t>(lengths[n] - 2)});
    }
  }

  const tasks::Task each = loading_task(scheduler, values_.span().size_bytes() / lengths.size());
  scheduler.for_each(each, lengths.size(), [&](std::size_t n, tasks::WorkerId) {
    double* data = &values_.span()[starts[n]];
    if (by_point) return fill(n, {reinterpret_cast<Point*>(data), lengths[n]});
    std::vector<Point> points(lengths[n]);
    fill(n, points);
    write_by_channel(points, data, grids_[0][n].column_stride);
  });
  values_.publish();
  return grids_[0];
}

}  // namespace starling::xs
