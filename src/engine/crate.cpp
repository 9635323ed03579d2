#include "engine/crate.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "engine/blocks.hpp"
#include "numa/release.hpp"
#include "space/kd_order.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {
namespace {

/// A step of few particles lasts as long as the chain of tasks of its busiest cell.
constexpr std::ptrdiff_t restless_capacity = 192;

constexpr float rebuild_seconds = 3e-7F;  ///< For each particle.

/// A region with an empty half makes no node of its own.
void sort_below(const space::Region& region, std::span<Crate::Item> items, space::Shape& shape) {
  if (items.size() <= 1) return shape.resize(shape.size() + items.size(), 0);
  const auto upper = std::ranges::partition(
      items, [&](const Crate::Item& item) { return region.middle().is_above(item.cell->region.box.low); });
  if (!upper.empty() && upper.size() < items.size()) shape.push_back(1);
  sort_below(region.halves()[0], items.first(items.size() - upper.size()), shape);
  sort_below(region.halves()[1], upper, shape);
}

class CellMaker {
 public:
  CellMaker(const Rank& rank, const Bucket& bucket, Bin calm) : rank_(rank), bucket_(bucket), calm_(calm) {}

  Crate make(const space::Region& region) {
    struct {
      std::vector<Place> gas, dark;
    } places;
    const auto list = [&](const auto& particles, std::vector<Place>& listed) {
      listed.reserve(particles.size());
      for (const auto& particle : particles) {
        prefetch_ahead(particle);
        listed.push_back({time::predict_position(particle, rank_.now.before), listed.size()});
      }
    };
    for_each_species(list, bucket_, places);
    divide(region, {places.gas, places.dark});
    return std::move(crate_);
  }

 private:
  struct Place {
    Vec3d position;
    std::size_t index;  ///< In the bucket.
  };

  struct Places {
    std::span<Place> gas, dark;
  };

  [[nodiscard]] bool is_too_busy(const Places& places) const {
    std::ptrdiff_t restless = 0;
    const auto count = [&](std::span<Place> members, const auto& particles) {
      restless += std::ranges::count_if(
          members, [&](const Place& place) { return particles[place.index].bin < calm_; });
    };
    if (calm_ > 0) for_each_species(count, places, bucket_);
    return restless > restless_capacity;
  }

  void divide(const space::Region& region, Places places) {
    const std::size_t count = places.gas.size() + places.dark.size();
    if (count == 0) return;
    if (!holds_several_cells(region, count) && !(region.can_split() && is_too_busy(places)))
      return fill(region, places);
    Places lower, upper;
    const auto halve = [middle = region.middle()](std::span<Place> all, auto& low, auto& high) {
      // Without a branch, which would be mispredicted for every other particle.
      std::size_t below = 0;
      for (Place& place : all) {
        const bool is_below = middle.is_above(place.position);
        std::swap(place, all[below]);
        below += is_below ? 1 : 0;
      }
      low = all.first(below);
      high = all.subspan(below);
    };
    for_each_species(halve, places, lower, upper);
    divide(region.halves()[0], lower);
    divide(region.halves()[1], upper);
  }

  void fill(const space::Region& region, Places places) {
    auto cell = std::make_unique<Cell>();
    cell->region = region;
    cell->measured = rank_.now.stamp();
    if (rank_.physics.has_mesh()) cell->held_mesh.reserve(places.gas.size() + places.dark.size());

    Load load;
    settled_.clear();
    const bool mixes = rank_.physics.gravity && !places.gas.empty() && !places.dark.empty();
    const auto settle = [&](std::span<Place> members, const auto& arrivals, auto& particles) {
      points_.clear();
      for (const auto& [position, index] : members) points_.push_back({position, arrivals[index].id});
      particles.reserve(members.size());
      for (const std::uint32_t i : space::kd_order(points_)) {
        const auto& arrival = arrivals[members[i].index];
        particles.push_back(arrival);
        load += {1, arrival.work};
        if (rank_.physics.has_mesh()) cell->held_mesh.push_back(arrival.held_mesh);
        if (mixes) settled_.push_back(points_[i]);
      }
    };
    for_each_species(settle, places, bucket_, cell->particles);
    if (mixes) cell->order = space::kd_order(settled_);
    cell->work = load.work;
    cell->work[sweep_tier] += rebuild_seconds * static_cast<float>(load.count);
    const Summary summary = summarise(rank_, *cell, rank_.now.before);
    crate_.add({std::move(cell), summary});
  }

  const Rank& rank_;
  const Bucket& bucket_;
  Bin calm_;
  Crate crate_;
  std::vector<space::NamedPoint> points_, settled_;
};

/// In steps that update most particles, all count alike. In the others, each counts as often as it is
/// updated.
std::array<Work, time::no_bin> shares_by_bin(const Cell& cell, const Summary& summary) {
  const auto rate = [&](Bin bin) {
    return 1 / static_cast<float>(std::uint64_t{1} << (bin - summary.lowest));
  };
  float rates = 0;
  cell.particles.for_each([&](const Body& body) { rates += rate(body.bin); });
  std::array<Work, time::no_bin> shares{};
  for (Bin bin = summary.lowest; bin <= summary.highest; ++bin) {
    for (std::size_t tier = 0; tier < cell.work.size(); ++tier) {
      const bool is_even = tier == 0 || tier == sweep_tier;
      shares[bin][tier] =
          cell.work[tier] * (is_even ? 1 / static_cast<float>(summary.count) : rate(bin) / rates);
    }
  }
  return shares;
}

}  // namespace

void Crate::add(Item item) {
  load += {item.summary.count, item.cell->work};
  items.push_back(std::move(item));
}

void Crate::pour(Crate from) {
  for (Item& item : from.items) add(std::move(item));
}

void Crate::pack(comm::Writer& writer) const {
  writer(items.size());
  for (const auto& [cell, summary] : items) {
    writer(summary);
    cell->list_fields(writer);
  }
}

Crate Crate::unpack(comm::Reader& reader) {
  Crate crate;
  std::size_t count = 0;
  for (reader(count); count > 0; --count) {
    Item item{std::make_unique<Cell>(), {}};
    reader(item.summary);
    item.cell->list_fields(reader);
    crate.add(std::move(item));
  }
  return crate;
}

space::Shape Crate::sort(const space::Region& region) {
  space::Shape shape;
  sort_below(region, items, shape);
  return shape;
}

Work modelled_work(const Physics& physics, std::size_t gas, std::size_t dark) {
  constexpr float least = 3e-8F, hydro = 3e-7F, gravity = 3e-7F;
  const float falling = physics.gravity ? gravity : least;
  return {(hydro + falling) * static_cast<float>(gas) + falling * static_cast<float>(dark)};
}

Crate form_cells(const Rank& rank, const space::Region& region, const Bucket& bucket, Bin calm) {
  return CellMaker(rank, bucket, calm).make(region);
}

Bucket dissolve_cells(const Rank& rank, Crate crate) {
  Bucket bucket{.gas = {}, .dark = {}, .load = crate.load};
  std::size_t gas = 0;
  for (const Crate::Item& item : crate.items) gas += item.summary.gas_count;
  // With room for the particles that will come in from next door.
  bucket.gas.reserve(gas + gas / 8);
  bucket.dark.reserve((crate.load.count - gas) * 9 / 8);

  std::array<Work, time::no_bin> shares{};
  for (Crate::Item& item : crate.items) {
    const std::unique_ptr<Cell> cell = std::move(item.cell);
    if (rank.world.size() > 1) shares = shares_by_bin(*cell, item.summary);
    std::size_t i = 0;
    const auto leave = [&](const auto& particles, auto& leaving) {
      for (const auto& particle : particles) {
        prefetch_ahead(particle);
        leaving.push_back(
            {particle, cell->held_mesh.empty() ? mesh::Field{} : cell->held_mesh[i++], shares[particle.bin]});
      }
    };
    for_each_species(leave, cell->particles, bucket);
    if (!rank.physics.hydro) numa::release_pages(std::as_writable_bytes(std::span(cell->particles.dark)));
  }
  return bucket;
}

}  // namespace starling::engine
