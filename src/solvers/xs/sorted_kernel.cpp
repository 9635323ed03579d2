#include "solvers/xs/sorted_kernel.hpp"

#include <numeric>

#include "solvers/xs/sweep.hpp"

namespace starling::xs {
namespace {

constexpr std::size_t chunk_size = 8192, band_size = 4500;

/// Many workers get narrower bands, down to this size, so that each has several.
constexpr std::size_t least_band_size = 256, bands_per_worker = 8;

constexpr float nanoseconds_to_sort = 10, nanoseconds_to_answer = 100;

template <class T>
std::span<T> first_of(std::vector<T>& buffer, std::size_t count) {
  if (buffer.size() < count) buffer.resize(count);
  return {buffer.data(), count};
}

void prefetch(const Query* queries, std::size_t count) {
  for (std::size_t i = 0; i < count; i += 2) __builtin_prefetch(queries + i);
}

/// A stable counting sort. `starts` has a place for each key and one more, and gets where each key's run
/// starts.
template <class KeyOf>
void sort_by(const KeyOf& key_of, std::span<const Query> from, Query* to, std::span<std::uint32_t> starts,
             std::vector<std::uint32_t>& key_buffer) {
  const std::span<std::uint32_t> keys = first_of(key_buffer, from.size());
  std::ranges::fill(starts, 0);
  for (std::size_t i = 0; i < from.size(); ++i) ++starts[keys[i] = key_of(from[i])];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (std::size_t i = from.size(); i-- > 0;) to[--starts[keys[i]]] = from[i];
}

}  // namespace

SortedKernel::SortedKernel(tasks::Scheduler& scheduler, const Tables& tables,
                           std::span<const Material> materials)
    : scheduler_(scheduler), tables_(tables), materials_(materials), scratch_(scheduler.workers()) {}

void SortedKernel::look_up(std::size_t count, const Source& source, const Sink& sink) {
  if (count == 0) return;
  count_ = count;
  chunks_ = (count + chunk_size - 1) / chunk_size;
  bands_ = 1 + std::max(count / band_size,
                        std::min(count / least_band_size, bands_per_worker * (scheduler_.workers() - 1)));
  if (banded_.size() < count) banded_ = {scheduler_.memory(), count};
  band_starts_.resize(chunks_ * (bands_ + 1));

  const auto queries = static_cast<float>(count);
  scheduler_.for_each(
      {.kind = "sort", .cost = nanoseconds_to_sort * queries / chunks_}, chunks_,
      [&](std::size_t chunk, tasks::WorkerId worker) { sort_chunk(chunk, source, scratch_[worker]); });
  scheduler_.for_each({.kind = "look up", .cost = nanoseconds_to_answer * queries / bands_}, bands_,
                      [&](std::size_t band, tasks::WorkerId worker) { answer_band(band, sink, worker); });
}

void SortedKernel::sort_chunk(std::size_t chunk, const Source& source, Scratch& scratch) {
  const std::size_t first = chunk * chunk_size;
  const std::span<Query> queries = first_of(scratch.queries, std::min(chunk_size, count_ - first));
  source(first, queries);
  const auto band_of = [scale = tables_.index().scale(), bands = bands_](const Query& query) {
    return scale.bin(query.energy, bands);
  };
  // Scattered within the cache, and only then streamed out.
  const std::span<Query> sorted = first_of(scratch.spare, queries.size());
  sort_by(band_of, queries, sorted.data(), std::span(band_starts_).subspan(chunk * (bands_ + 1), bands_ + 1),
          scratch.keys);
  std::ranges::copy(sorted, &banded_.span()[first]);
}

void SortedKernel::answer_band(std::uint32_t band, const Sink& sink, tasks::WorkerId worker) {
  Scratch& scratch = scratch_[worker];
  const auto starts_in = [&](std::size_t chunk) { return &band_starts_[chunk * (bands_ + 1) + band]; };
  std::size_t before = 0;
  std::size_t size = 0;
  for (std::size_t chunk = 0; chunk < chunks_; ++chunk) {
    before += starts_in(chunk)[0];
    size += starts_in(chunk)[1] - starts_in(chunk)[0];
  }
  const std::span<Query> unsorted = first_of(scratch.spare, size);
  Query* end = unsorted.data();
  for (std::size_t chunk = 0; chunk < chunks_; ++chunk) {
    const Query* all = &banded_.span()[chunk * chunk_size];
    if (chunk + 4 < chunks_) prefetch(all + 4 * chunk_size + starts_in(chunk + 4)[0], size / chunks_);
    end = std::copy(all + starts_in(chunk)[0], all + starts_in(chunk)[1], end);
  }

  const auto materials = static_cast<std::uint32_t>(materials_.size());
  const auto slots = static_cast<std::uint32_t>(2 * size / materials + 1);
  const auto key_of = [scale = tables_.index().scale(), bands = bands_, band, slots](const Query& query) {
    const double within = scale.position(query.energy) * bands - band;
    return query.material * slots + std::min(slots - 1, static_cast<std::uint32_t>(within * slots));
  };
  const std::span<Query> queries = first_of(scratch.queries, size);
  const std::span<std::uint32_t> starts = first_of(scratch.starts, materials * slots + 1);
  sort_by(key_of, unsorted, queries.data(), starts, scratch.keys);

  Tile& tile = scratch.tile;
  for (std::size_t done = 0; done < size; done += tile.queries.size()) {
    const std::uint32_t material = queries[done].material;
    const std::size_t left = starts[(material + 1) * slots] - done;
    const std::size_t tiles = (left + Tile::capacity - 1) / Tile::capacity;
    tile.queries = queries.subspan(done, left / tiles);
    tile.first = before + done;
    sweep(tables_, materials_[material], worker, tile);
    sink(tile, worker);
  }
}

}  // namespace starling::xs
