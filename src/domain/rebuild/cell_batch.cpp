#include "domain/rebuild/cell_batch.hpp"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

namespace starling::engine {
namespace {

/// A region with an empty half makes no node of its own.
void sort_below(const space::Region& region, std::span<CellBatch::Item> items, space::Shape& shape) {
  if (items.size() <= 1) return shape.resize(shape.size() + items.size(), 0);
  const auto upper = std::ranges::partition(items, [&](const CellBatch::Item& item) {
    return region.middle().is_above(item.cell->region.box.low);
  });
  if (!upper.empty() && upper.size() < items.size()) shape.push_back(1);
  sort_below(region.halves()[0], items.first(items.size() - upper.size()), shape);
  sort_below(region.halves()[1], upper, shape);
}

}  // namespace

void CellBatch::add(Item item) {
  load += {item.cell->particles.size(), item.cell->work};
  items.push_back(std::move(item));
}

void CellBatch::pour(CellBatch from) {
  if (from.items.size() > items.size()) std::swap(*this, from);
  std::ranges::move(from.items, std::back_inserter(items));
  load += from.load;
}

CellBatch CellBatch::take(std::uint64_t count) {
  CellBatch part;
  for (; !items.empty() && part.load.count < count; items.pop_back()) part.add(std::move(items.back()));
  load -= part.load;
  return part;
}

void CellBatch::pack(comm::Writer& writer) const {
  writer(items.size());
  for (const auto& [cell, summary] : items) {
    writer(summary);
    cell->list_fields(writer);
  }
}

CellBatch CellBatch::unpack(comm::Reader& reader) {
  CellBatch cell_batch;
  std::size_t count = 0;
  for (reader(count); count > 0; --count) {
    Item item{std::make_unique<Cell>(), {}};
    reader(item.summary);
    item.cell->list_fields(reader);
    cell_batch.add(std::move(item));
  }
  return cell_batch;
}

space::Shape CellBatch::sort(const space::Region& region) {
  space::Shape shape;
  sort_below(region, items, shape);
  return shape;
}

Work modelled_work(const PhysicsSettings& physics, std::size_t gas, std::size_t collisionless) {
  constexpr float least = 3e-8F, hydro = 3e-7F, gravity = 3e-7F;
  const float falling = physics.gravity ? gravity : least;
  return {(hydro + falling) * static_cast<float>(gas) + falling * static_cast<float>(collisionless)};
}

}  // namespace starling::engine
