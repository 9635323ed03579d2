#include "comm/bytes.hpp"

#include <gtest/gtest.h>

#include <memory_resource>

#include "base/vec3.hpp"

namespace starling::comm {
namespace {

struct Cell {
  char flag = 0;  // Leaves all that follows unaligned.
  Vec3d centre;
  std::vector<float> masses;
  std::pmr::vector<std::uint64_t> ids;
  std::vector<int> none;

  bool operator==(const Cell&) const = default;
};

void fields(auto&& archive, auto& cell) { archive(cell.flag, cell.centre, cell.masses, cell.ids, cell.none); }

TEST(Bytes, OneListOfFieldsServesBothDirections) {
  const Cell sent{'x', {1, 2, 3}, {4, 5}, {6, 7, 8}, {}};
  Bytes bytes;
  fields(Writer(bytes), sent);

  Cell received{.centre = {}, .masses = {9, 9, 9}, .ids = {}, .none = {9}};
  Reader reader(bytes);
  EXPECT_FALSE(reader.empty());
  fields(reader, received);
  EXPECT_EQ(received, sent);
  EXPECT_TRUE(reader.empty());
}

TEST(Bytes, ReadingPastTheEndIsAnError) {
  const Bytes bytes(3);
  int value = 0;
  EXPECT_THROW(Reader{bytes}(value), RunError);
}

TEST(Bytes, AnImpossibleLengthIsRefusedBeforeAllocating) {
  Bytes bytes;
  Writer{bytes}(std::uint64_t{1} << 61, 1.0);
  std::vector<double> values;
  EXPECT_THROW(Reader{bytes}(values), RunError);
}

}  // namespace
}  // namespace starling::comm
