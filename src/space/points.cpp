#include "space/points.hpp"

#include <algorithm>
#include <array>

namespace starling::space {

void Points::resize(std::uint32_t size) {
  count = size;
  position.resize(size);
  simd::resize_padded(size, reach);
}

void Points::measure() {
  whole = {};
  std::vector<Bounds> bounds(chunk_count());
  for (std::uint32_t begin = 0; begin < count; begin += chunk_size) {
    Bounds chunk;
    for (std::uint32_t i = begin; i < std::min(begin + chunk_size, count); ++i) {
      chunk.box.add(position[i]);
      chunk.reach = std::max(chunk.reach, reach[i]);
    }
    whole.box.add(chunk.box);
    whole.reach = std::max(whole.reach, chunk.reach);
    bounds[begin / chunk_size] = chunk;
  }

  simd::resize_padded(7 * bounds.size(), chunks);
  for (std::size_t k = 0; k < bounds.size(); ++k) {
    const Vec3f centre = (bounds[k].box.centre() - whole.box.centre()).as<float>();
    const Vec3f half = (0.5 * bounds[k].box.sides()).as<float>();
    const std::array fields{centre.x, centre.y, centre.z, half.x, half.y, half.z, bounds[k].reach};
    for (std::size_t n = 0; n < fields.size(); ++n) chunks[n * bounds.size() + k] = fields[n];
  }
}

}  // namespace starling::space
