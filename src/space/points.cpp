#include "space/points.hpp"

#include <algorithm>

namespace starling::space {

void Points::resize(std::uint32_t size) {
  count = size;
  position.resize(size);
  simd::resize_padded(size, reach);
}

void Points::measure() {
  whole = {};
  chunks.clear();
  for (std::uint32_t begin = 0; begin < count; begin += chunk_size) {
    Bounds chunk;
    for (std::uint32_t i = begin; i < std::min(begin + chunk_size, count); ++i) {
      chunk.box.add(position[i]);
      chunk.reach = std::max(chunk.reach, reach[i]);
    }
    whole.box.add(chunk.box);
    whole.reach = std::max(whole.reach, chunk.reach);
    chunks.push_back(chunk);
  }
}

}  // namespace starling::space
