#include "analysis/groups/border.hpp"

#include <span>

#include "base/sort_unique.hpp"

namespace starling::groups {
namespace {

/// One of the few hundred boxes that together hold a rank's points.
struct Outline {
  space::Box box;
  int rank = 0;
};

void outline(const Tree& tree, int rank, std::vector<Outline>& outlines) {
  const std::uint32_t most = tree.size() / 128;
  for (const Tree::Node& node : tree.cover([&](const Tree::Node& n) { return n.size() <= most; })) {
    outlines.push_back({node.box, rank});
  }
}

std::vector<std::uint32_t> points_near(const Tree& tree, std::span<const space::Box> boxes,
                                       const Metric& metric, double reach) {
  std::vector<std::uint32_t> found;
  for (const space::Box& box : boxes) {
    tree.descend([&](const Tree::Node& node) {
      if (metric.gap(node.box, box) >= reach) return false;
      for (std::uint32_t i = node.begin; node.is_leaf() && i < node.end; ++i) {
        const Vec3d& position = tree.points()[i].position;
        if (metric.gap({position, position}, box) < reach) found.push_back(i);
      }
      return true;
    });
  }
  sort_unique(found);
  return found;
}

}  // namespace

Border::Border(const Tree& linking, const Tree& attaching, const Metric& metric, double length,
               const comm::World& world, comm::Mailbox& mailbox)
    : world_(world), sent_(world.size()), received_(world.size()) {
  std::vector<Outline> mine;
  outline(linking, world.rank(), mine);
  outline(attaching, world.rank(), mine);
  std::vector<std::vector<space::Box>> boxes(world.size());
  for (const Outline& other : world.all_gather(mine)) boxes[other.rank].push_back(other.box);

  for (int peer = 0; peer < world.size(); ++peer) {
    if (peer == world.rank()) continue;
    mailbox.send(peer,
                 [this, peer, metric, length, &linking, theirs = std::move(boxes[peer])](comm::Bytes& bytes) {
                   sent_[peer] = points_near(linking, theirs, metric, length * length);
                   std::vector<Point> ghosts;
                   for (const std::uint32_t index : sent_[peer]) ghosts.push_back(linking.points()[index]);
                   comm::Writer{bytes}(ghosts);
                 });
    mailbox.receive(peer,
                    [this, peer](std::span<const std::byte> bytes) { comm::Reader{bytes}(received_[peer]); });
  }
}

std::vector<Point> Border::take_ghosts() {
  std::vector<Point> ghosts = joined(std::exchange(received_, {}));
  for (std::uint32_t slot = 0; Point & ghost : ghosts) ghost.slot = slot++;
  return ghosts;
}

}  // namespace starling::groups
