#include "solvers/coulomb/lists.hpp"

#include <cstring>
#include <numbers>
#include <utility>

#include "fmm/far_images.hpp"
#include "solvers/coulomb/room.hpp"

namespace starling::coulomb {

/// A worker takes this much of the pool at a time, so that few cache lines pass between cores.
constexpr std::size_t pool_share = 4096;

/// Finds the lists of one group. To need no other group's, it starts again from the root.
class Lists::Walk {
 public:
  Walk(Lists& lists, GroupId group, Scratch& scratch)
      : lists_(lists),
        method_(lists.method_),
        nodes_(lists.tree_.nodes()),
        group_(group),
        scratch_(scratch) {}

  void run() {
    const std::size_t groups = lists_.tree_.groups().size();
    simd::make_room(groups, scratch_.is_far_group, scratch_.far_groups);
    std::fill_n(scratch_.is_far_group.begin(), groups, 0);

    const std::uint32_t images = method_.box > 0 ? Image::count : 1;
    for (std::uint32_t i = 0; i < images; ++i)
      scratch_.undecided[i] = Image::of(0, images == 1 ? Image::central : i);
    visit(0, {0, images});

    std::size_t far_groups = 0;
    for (GroupId id = 0; id < groups; ++id) {
      if (scratch_.is_far_group[id] != 0) scratch_.far_groups[far_groups++] = id;
    }
    const std::span guests(scratch_.guests.data(), guests_);
    std::ranges::sort(guests);
    found_.guests = lists_.keep<NodeId>({guests.begin(), std::ranges::unique(guests).begin()}, scratch_);
    found_.far_groups = lists_.keep<GroupId>({scratch_.far_groups.data(), far_groups}, scratch_);
    lists_.by_group_[group_] = found_;
  }

 private:
  /// `inherited` is what the parent has left undecided.
  void visit(NodeId id, Range inherited) {
    const Node& sink = nodes_[id];
    const Range undecided = sort_out(id, inherited);
    if (sink.group == group_) record(id);
    const std::uint32_t ours = nodes_[lists_.tree_.groups()[group_].root].charges.begin;
    for (NodeId child = sink.children.begin; child < sink.children.end; ++child) {
      const Node& node = nodes_[child];
      const bool leads_there = node.group <= group_ && node.charges.begin <= ours && ours < node.charges.end;
      if (node.group == group_ || leads_there) visit(child, undecided);
    }
  }

  /// Of two nodes that are too close, the larger is split; if they are equal, both are.
  Range sort_out(NodeId id, Range inherited) {
    const Node& sink = nodes_[id];
    Range undecided{inherited.end, inherited.end};
    far_ = 0;
    near_ = 1;
    scratch_.near[0] = Image::of(id, Image::central);
    std::span<const Image> list(&scratch_.undecided[inherited.begin], inherited.size());
    while (!list.empty()) {
      const std::size_t left = take_far(sink, list);
      simd::make_room(8 * left + undecided.end + near_, scratch_.queue, scratch_.undecided, scratch_.near);
      std::uint32_t queued = 0;
      for (const Image image : std::span(scratch_.left.data(), left)) {
        const Node& source = nodes_[image.node()];
        if (source.is_leaf() && sink.is_leaf()) {
          scratch_.near[near_] = image;
          near_ += static_cast<std::size_t>(sums_for_both(id, image));
        } else if (source.is_leaf() || (!sink.is_leaf() && source.radius < sink.radius)) {
          scratch_.undecided[undecided.end++] = image;
        } else if (sink.is_leaf() || source.radius > sink.radius) {
          queued += write_children(image, &scratch_.queue[queued]);
        } else {
          undecided.end += write_children(image, &scratch_.undecided[undecided.end]);
        }
      }
      list = {scratch_.queue.data(), queued};
    }
    return undecided;
  }

  /// Returns how many. There is room for eight.
  std::uint32_t write_children(Image parent, Image* out) const {
    const Range children = nodes_[parent.node()].children;
    for (std::uint32_t i = 0; i < 8; ++i) out[i] = Image::of(children.begin + i, parent.image());
    return children.size();
  }

  /// Deals the list out to `far` and `left`, without a branch. Returns the size of `left`.
  std::size_t take_far(const Node& sink, std::span<const Image> list) {
    simd::make_room(far_ + list.size(), scratch_.far, scratch_.left);
    const auto deal = [&](const auto& is_far) {
      Image *far = &scratch_.far[far_], *left = scratch_.left.data();
      for (const Image image : list) {
        const Node& source = nodes_[image.node()];
        const bool accepted = is_far((sink.centre - source.centre) - lists_.shift(image), source.radius);
        *far = *left = image;
        far += static_cast<int>(accepted);
        left += static_cast<int>(!accepted);
      }
      far_ = far - scratch_.far.data();
      return left - scratch_.left.data();
    };
    if (method_.separation > 0) {
      const double least = (method_.separation + 0.5) * 2 / std::numbers::sqrt3 * sink.radius;
      return deal([least](const Vec3d& d, double) {
        return std::max({std::abs(d.x), std::abs(d.y), std::abs(d.z)}) > least;
      });
    }
    if (method_.sums_directly(nodes_[0].charges.size())) {
      return deal([](const Vec3d&, double) { return false; });
    }
    return deal([own = sink.radius, factor = 1 / method_.widest_ratio](const Vec3d& d, double radius) {
      const double least = factor * std::max(own, radius) + std::min(own, radius);
      return dot(d, d) > least * least;
    });
  }

  /// Two cells take turns by the parity of their numbers, which shares the work out evenly.
  [[nodiscard]] bool sums_for_both(NodeId id, Image other) const {
    const GroupId own = nodes_[id].group, theirs = nodes_[other.node()].group;
    if (own != theirs) return ((own + theirs) % 2 == 0) == (own < theirs);
    return other.packed > Image::of(id, Image::central).packed;
  }

  void record(NodeId id) {
    const std::span<const Image> far(scratch_.far.data(), far_),
        near(scratch_.near.data(), nodes_[id].is_leaf() ? near_ : 0);
    lists_.by_node_[id] = {lists_.keep(far, scratch_), lists_.keep(near, scratch_)};
    found_.translations += far.size();
    std::uint8_t* const is_far_group = scratch_.is_far_group.data();
    for (const std::span nodes = nodes_; const Image image : far) is_far_group[nodes[image.node()].group] = 1;
    simd::make_room(guests_ + near.size(), scratch_.guests);
    for (const Image image : near) {
      const Node& leaf = nodes_[image.node()];
      found_.pairs += std::uint64_t{leaf.charges.size()} * nodes_[id].charges.size();
      if (leaf.group != group_) scratch_.guests[guests_++] = image.node();
    }
  }

  Lists& lists_;
  const Method& method_;
  std::span<const Node> nodes_;
  GroupId group_;
  Scratch& scratch_;
  OfGroup found_;
  std::size_t far_ = 0, near_ = 0, guests_ = 0;  ///< The sizes of those lists in the scratch.
};

Lists::Lists(const Method& method, const Tree& tree, tasks::Scheduler& scheduler)
    : method_(method), tree_(tree), scheduler_(scheduler), scratch_(scheduler.workers()) {
  for (Scratch& s : scratch_) {
    simd::make_room(1U << 16U, s.undecided, s.queue, s.left, s.far, s.near, s.guests, s.far_groups,
                    s.is_far_group);
  }
}

template <class T>
std::span<const T> Lists::keep(std::span<const T> list, Scratch& scratch) {
  static_assert(sizeof(T) == sizeof(std::uint32_t));
  if (scratch.next + list.size() > scratch.end) {
    const std::size_t size = std::max(list.size(), pool_share);
    scratch.next = pool_used_.fetch_add(size, std::memory_order_relaxed);
    scratch.end = scratch.next + size;
  }
  const std::size_t start = std::exchange(scratch.next, scratch.next + list.size());
  if (list.empty() || start + list.size() > pool_.size()) return {};
  return {static_cast<const T*>(std::memcpy(&pool_.span()[start], list.data(), list.size_bytes())),
          list.size()};
}

void Lists::build() {
  constexpr int near = fmm::FarImages::near, side = 2 * near + 1;
  static_assert(side * side * side == Image::count);
  for (int i = 0; i < side * side * side; ++i) {
    shifts_[i] = Vec3<int>{i / (side * side) - near, i / side % side - near, i % side - near}.as<double>() *
                 tree_.box();
  }
  const std::size_t nodes = tree_.nodes().size(), groups = tree_.groups().size();
  by_node_.resize(nodes);
  by_group_.resize(groups);
  leave_room(by_node_);
  leave_room(by_group_);

  const float cost =
      10.0F * static_cast<float>(std::min<std::size_t>(nodes, 200) * nodes) / static_cast<float>(groups);
  constexpr std::size_t usual_entries = 500;
  const std::size_t spare = pool_share * scratch_.size();
  if (pool_.size() == 0) room_for(usual_entries * nodes + spare, pool_, scheduler_.memory());
  for (bool fits = false; !fits;) {
    pool_used_ = 0;
    for (Scratch& scratch : scratch_) scratch.next = scratch.end = 0;
    scheduler_.for_each({.kind = "lists", .cost = cost}, groups,
                        [this](std::size_t group, tasks::WorkerId worker) {
                          Walk(*this, static_cast<GroupId>(group), scratch_[worker]).run();
                        });
    fits = pool_used_ <= pool_.size();
    if (!fits) room_for(2 * pool_used_ + spare, pool_, scheduler_.memory());
  }
}

}  // namespace starling::coulomb
