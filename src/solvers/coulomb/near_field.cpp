#include "solvers/coulomb/near_field.hpp"

#include <algorithm>

#include "solvers/coulomb/room.hpp"

namespace starling::coulomb {

template <class Real>
NearField<Real>::NearField(const Method& method, const Tree& tree, const Lists& lists,
                           tasks::Scheduler& scheduler)
    : tree_(tree), lists_(lists), memory_(scheduler.memory()), pair_sums_(scheduler.workers()) {
  for (auto& pair_sum : pair_sums_) pair_sum = PairSum<Real>::make(method, tree);
}

template <class Real>
void NearField<Real>::lay_out() {
  const std::span<const Node> nodes = tree_.nodes();
  blocks_.clear();
  guest_rows_.clear();
  parcels_.clear();
  std::size_t size = 0;
  for (GroupId host = 0; host < tree_.groups().size(); ++host) {
    const Group& group = tree_.groups()[host];
    const std::size_t first_guest = guest_rows_.size();
    std::size_t rows = group.is_cell ? nodes[group.root].charges.size() + simd::max_width : 0;
    for (std::uint32_t i = 0; const NodeId id : lists_.of_group(host).guests) {
      if (i == 0 || parcels_.back().guest != nodes[id].group)
        parcels_.push_back({nodes[id].group, host, {i, i}});
      parcels_.back().leaves.end = ++i;
      guest_rows_.push_back(std::exchange(rows, rows + nodes[id].charges.size()));
    }
    guest_rows_.push_back(rows);
    blocks_.push_back({size, rows + simd::max_width, first_guest});
    size += 4 * blocks_.back().rows;
  }
  std::sort(parcels_.begin(), parcels_.end());
  values_ = room_for(size, storage_, memory_);
  leave_room(blocks_);
  leave_room(guest_rows_);
  leave_room(parcels_);
}

template <class Real>
fmm::Fields<Real> NearField<Real>::row(GroupId cell, std::size_t number) const {
  const Block& block = blocks_[cell];
  Real* first = values_ + block.start + number;
  return {first, first + block.rows, first + 2 * block.rows, first + 3 * block.rows};
}

template <class Real>
fmm::Fields<Real> NearField<Real>::fields(const Node& node) const {
  return row(node.group, node.charges.begin - tree_.nodes()[tree_.groups()[node.group].root].charges.begin);
}

template <class Real>
std::span<Real> NearField<Real>::contents(const Parcel& parcel, std::size_t column) const {
  Real* all = row(parcel.host, 0)[column];
  return {all + guest_row(parcel.host, parcel.leaves.begin), all + guest_row(parcel.host, parcel.leaves.end)};
}

template <class Real>
auto NearField<Real>::parcels_for(GroupId cell) const -> std::span<const Parcel> {
  const auto found = std::ranges::equal_range(parcels_, cell, {}, &Parcel::guest);
  return {found.begin(), found.end()};
}

template <class Real>
Errors NearField<Real>::sum(GroupId cell, tasks::WorkerId worker) {
  std::fill_n(values_ + blocks_[cell].start, 4 * blocks_[cell].rows, 0);
  PairSum<Real>& pairs = *pair_sums_[worker];
  const std::span<const NodeId> guests = lists_.of_group(cell).guests;
  Errors errors;
  tree_.groups()[cell].downward([&](NodeId id) {
    const Node& leaf = tree_.nodes()[id];
    if (!leaf.is_leaf()) return;
    pairs.begin(leaf, fields(leaf));
    for (const Image image : lists_.of_node(id).near.subspan(1)) {
      const Node& other = tree_.nodes()[image.node()];
      const auto as_guest = [&] {
        return row(cell, guest_row(cell, std::ranges::lower_bound(guests, image.node()) - guests.begin()));
      };
      pairs.add(other.charges, lists_.shift(image), other.group == cell ? fields(other) : as_guest());
    }
    errors += pairs.end();
  });
  return errors;
}

template <class Real>
void NearField<Real>::collect(GroupId cell) {
  for (const Parcel& parcel : parcels_for(cell)) {
    for (std::uint32_t i = parcel.leaves.begin; i < parcel.leaves.end; ++i) {
      const Node& leaf = tree_.nodes()[lists_.of_group(parcel.host).guests[i]];
      const fmm::Fields<Real> from = row(parcel.host, guest_row(parcel.host, i)), to = fields(leaf);
      for (std::size_t k = 0; k < 4; ++k)
        std::transform(from[k], from[k] + leaf.charges.size(), to[k], to[k], std::plus());
    }
  }
}

template class NearField<float>;
template class NearField<double>;

}  // namespace starling::coulomb
