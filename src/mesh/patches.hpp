#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "base/vec3.hpp"
#include "mesh/aligned.hpp"
#include "mesh/pieces.hpp"
#include "mesh/slabs.hpp"
#include "numa/release.hpp"

namespace starling::mesh {

/// A box of mesh points, stored by x, y and then z. It is not wrapped, so it may hold a point twice.
struct Patch {
  int owner = 0;
  Vec3<int> first, size;

  [[nodiscard]] std::size_t area() const { return static_cast<std::size_t>(size.y) * size.z; }
  [[nodiscard]] std::size_t volume() const { return size.x * area(); }

  [[nodiscard]] std::size_t index_of(const Vec3<int>& point) const {
    const Vec3<int> within = point - first;
    return within.x * area() + static_cast<std::size_t>(within.y) * size.z + within.z;
  }

  /// An empty patch stays empty.
  [[nodiscard]] Patch widened(int by) const {
    return volume() == 0 ? *this : Patch{owner, first - Vec3<int>::all(by), size + Vec3<int>::all(2 * by)};
  }
};

/// Values on patches, on their way between the ranks that own the patches and those that own the planes.
/// A rank holds the whole of its own patches, and of the others the rows that it has of the mesh.
template <class T>
class Patches {
 public:
  /// The list is the same on all ranks.
  Patches(std::vector<Patch> patches, const Slabs& slabs);

  /// Of a patch that this rank owns.
  [[nodiscard]] std::span<T> values(std::size_t patch) const {
    return values_.span().subspan(starts_[patch], patches_[patch].volume());
  }

  [[nodiscard]] std::span<std::byte> bytes() const { return values_.bytes(); }

  /// Once for each plane. A patch is spent when all its planes have been added.
  void add_to_plane(int x, std::span<T> plane) {
    for_each_run(x, [&](const T* run, std::size_t at, int count) {
      for (int i = 0; i < count; ++i) plane[at + i] += run[i];
    });
    if (bytes().size() > most_kept_bytes) release_spent(x);
  }

  void copy_from_plane(int x, std::span<const T> plane) {
    for_each_run(x, [&](T* run, std::size_t at, int count) { std::copy_n(&plane[at], count, run); });
  }

  void send_to_slabs(Phases& phases) const { add_exchange(phases, own_by_peer_, foreign_by_peer_); }
  void send_to_owners(Phases& phases) const { add_exchange(phases, foreign_by_peer_, own_by_peer_); }

 private:
  /// Consecutive rows of a patch at one x, which one rank has.
  struct Layer {
    const Patch* patch;
    Slab rows;
    T* values;
  };

  /// Frees spent patches early. Kept beside the transform, they would set the peak of memory.
  void release_spent(int x) {
    for (const Layer& layer : layers_[x - mine_.begin]) {
      const std::size_t patch = layer.patch - patches_.data();
      if (--std::atomic_ref(unread_layers_[patch]) > 0) continue;
      const std::span<T> held = values_.span().subspan(starts_[patch], starts_[patch + 1] - starts_[patch]);
      numa::release_pages(std::as_writable_bytes(held));
    }
  }

  /// Calls visit(patch, x, rows) for the layers that this rank holds, in the order in which they are stored.
  void for_each_layer(const auto& visit) const {
    for (const Patch& patch : patches_) {
      const Slab held = patch.owner == slabs_.rank() ? Slab{0, slabs_.side()} : mine_;
      for (int i = 0; i < patch.size.x && held.size() > 0; ++i) {
        const int x = slabs_.wrap(patch.first.x + i);
        if (!held.contains(x)) {
          i += slabs_.wrap(held.begin - x) - 1;
          continue;
        }
        for (int j = 0; j < patch.size.y;) {
          const int y = slabs_.wrap(patch.first.y + j), owner = slabs_.owner(x, y);
          const int count = std::min(patch.size.y - j, slabs_.rows_of(owner).end - y);
          if (patch.owner == slabs_.rank() || owner == slabs_.rank()) visit(patch, x, Slab{y, y + count});
          j += count;
        }
      }
    }
  }

  /// Calls visit(values, index among this rank's rows, count) for each stretch that is contiguous in both.
  void for_each_run(int x, const auto& visit) const {
    const int side = slabs_.side(), first_row = slabs_.rows_of(slabs_.rank()).begin;
    for (auto [patch, rows, run] : layers_[x - mine_.begin]) {
      const int first_z = slabs_.wrap(patch->first.z);
      for (int y = rows.begin; y < rows.end; ++y) {
        for (int left = patch->size.z, z = first_z; left > 0; z = 0) {
          const int count = std::min(left, side - z);
          visit(run, static_cast<std::size_t>(y - first_row) * side + z, count);
          run += count;
          left -= count;
        }
      }
    }
  }

  std::vector<Patch> patches_;
  Slabs slabs_;
  Slab mine_;
  Aligned<T> values_;
  std::vector<std::size_t> starts_;         ///< By patch.
  std::vector<int> unread_layers_;          ///< By patch, within the slab.
  std::vector<std::vector<Layer>> layers_;  ///< By plane of the slab.
  std::vector<Pieces> own_by_peer_, foreign_by_peer_;
};

template <class T>
Patches<T>::Patches(std::vector<Patch> patches, const Slabs& slabs)
    : patches_(std::move(patches)),
      slabs_(slabs),
      mine_(slabs.mine()),
      starts_(patches_.size() + 1),
      unread_layers_(patches_.size()),
      layers_(mine_.size()),
      own_by_peer_(slabs.ranks()),
      foreign_by_peer_(slabs.ranks()) {
  const auto size_of = [](const Patch& patch, Slab rows) {
    return static_cast<std::size_t>(rows.size()) * patch.size.z;
  };
  for_each_layer([&](const Patch& patch, int, Slab rows) {
    starts_[&patch - patches_.data() + 1] += size_of(patch, rows);
  });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  values_ = Aligned<T>(starts_.back());

  T* next = values_.data();
  for_each_layer([&](const Patch& patch, int x, Slab rows) {
    const std::span<T> layer(std::exchange(next, next + size_of(patch, rows)), size_of(patch, rows));
    if (const int owner = slabs.owner(x, rows.begin); owner == slabs.rank()) {
      layers_[x - mine_.begin].push_back({&patch, rows, layer.data()});
      ++unread_layers_[&patch - patches_.data()];
      if (patch.owner != slabs.rank()) foreign_by_peer_[patch.owner].add(layer);
    } else {
      own_by_peer_[owner].add(layer);
    }
  });
}

}  // namespace starling::mesh
