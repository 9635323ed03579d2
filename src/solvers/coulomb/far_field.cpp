#include "solvers/coulomb/far_field.hpp"

#include <limits>
#include <numbers>

#include "solvers/coulomb/room.hpp"

namespace starling::coulomb {

template <class Real>
FarField<Real>::FarField(const Method& method, const Tree& tree, const Lists& lists,
                         tasks::Scheduler& scheduler)
    : method_(method),
      tree_(tree),
      lists_(lists),
      memory_(scheduler.memory()),
      tables_(method.order),
      workers_(scheduler.workers()),
      stride_(fmm::series_stride(method.order)) {
  if (method.box > 0) far_images_.emplace(method.order);
  for (Worker& worker : workers_) {
    worker.series = fmm::Series<Real>::make(tables_);
    worker.partners.resize(1U << 12U);
    worker.sorted.resize(worker.partners.size());
    worker.last_terms.resize(stride_);
  }
}

template <class Real>
void FarField<Real>::lay_out() {
  multipoles_ = room_for(tree_.nodes().size() * stride_, multipole_storage_, memory_);
  locals_ = room_for(tree_.nodes().size() * stride_, local_storage_, memory_);
  if (!far_images_) return;
  const Node& root = tree_.nodes()[0];
  const auto [x, y, z, q, count] = tree_.charges(root.charges);
  Totals sum;
  for (std::size_t i = 0; i < count; ++i) {
    const Vec3d r = Vec3d{x[i], y[i], z[i]} - root.centre;
    sum = {sum.charge + q[i], sum.spread + q[i] * dot(r, r), sum.dipole + q[i] * r};
  }
  totals_ = sum;
}

template <class Real>
void FarField<Real>::expand(const Group& cell, tasks::WorkerId worker) {
  cell.downward([&](NodeId id) {
    const Node& node = tree_.nodes()[id];
    if (!node.is_leaf()) return;
    workers_[worker].series->expand(tree_.charges(node.charges), node.centre, node.radius,
                                    multipoles_ + id * stride_);
  });
}

template <class Real>
auto FarField<Real>::children_of(const Node& parent, Worker& worker) const -> std::span<const Partner> {
  for (NodeId id = parent.children.begin; id < parent.children.end; ++id) {
    const Node& child = tree_.nodes()[id];
    worker.partners[id - parent.children.begin] = {(child.centre - parent.centre).as<Real>(),
                                                   static_cast<Real>(child.radius), id, 0};
  }
  return {worker.partners.data(), parent.children.size()};
}

template <class Real>
void FarField<Real>::merge(const Group& group, tasks::WorkerId worker) {
  group.upward([&](NodeId id) {
    const Node& node = tree_.nodes()[id];
    if (node.is_leaf()) return;
    workers_[worker].series->merge(children_of(node, workers_[worker]), multipoles_, node.radius,
                                   multipoles_ + id * stride_);
  });
}

/// Sorted by the order that they need, so that those which share a vector need about the same.
template <class Real>
auto FarField<Real>::sources_of(NodeId id, Worker& worker) const -> std::span<const Partner> {
  const Node& sink = tree_.nodes()[id];
  const std::span<const Image> far = lists_.of_node(id).far;
  if (worker.partners.size() < far.size()) {
    worker.partners.resize(2 * far.size());
    worker.sorted.resize(2 * far.size());
  }
  const std::span found(worker.partners.data(), far.size());
  std::ranges::transform(far, found.begin(), [&, centre = sink.centre, nodes = tree_.nodes()](Image image) {
    const Node& source = nodes[image.node()];
    return Partner{((centre - source.centre) - lists_.shift(image)).template as<Real>(),
                   static_cast<Real>(source.radius), image.node(), method_.order};
  });
  if (!method_.tapers()) return found;

  // Short loops, so that the roots and divisions of many sources overlap.
  const auto radius = static_cast<float>(sink.radius);
  for (Partner& source : found)
    source.order = method_.order_for(radius, source.radius, dot(source.offset, source.offset));
  std::array<std::uint32_t, fmm::most_order + 1> starts{};
  for (const Partner& source : found) ++starts[source.order];
  if (starts[method_.order] == far.size()) return found;
  std::exclusive_scan(starts.rbegin(), starts.rend(), starts.rbegin(), 0U);
  for (const Partner& partner : found) worker.sorted[starts[partner.order]++] = partner;
  return {worker.sorted.data(), far.size()};
}

template <class Real>
double FarField<Real>::translate(const Group& group, tasks::WorkerId worker) {
  // The groups' roots and a few hundred other nodes tell the error well enough.
  const auto sampling = static_cast<NodeId>(tree_.nodes().size() / 400) | 1U;
  Worker& own = workers_[worker];
  double truncation = 0;
  group.downward([&](NodeId id) {
    const Node& node = tree_.nodes()[id];
    const bool is_sampled = method_.separation == 0 && (id == group.root || id % sampling == 0);
    own.series->translate(sources_of(id, own), multipoles_, node.radius, locals_ + id * stride_,
                          is_sampled ? own.last_terms.data() : nullptr);
    if (is_sampled) truncation += (id == group.root ? 1 : sampling) * squared_field(node, own);
  });
  if (far_images_ && group.root == 0)
    far_images_->add(multipoles_, tree_.nodes()[0].radius, tree_.box(), locals_);
  return truncation;
}

/// Of the worker's last terms, summed over the node's charges. Those of a large node are sampled.
template <class Real>
double FarField<Real>::squared_field(const Node& node, Worker& worker) const {
  constexpr std::uint32_t rows = 128;
  const std::uint32_t count = std::min(node.charges.size(), rows);
  std::array<std::array<double, rows>, 3> places{};
  for (std::uint32_t i = 0; i < count; ++i) {
    const Vec3d place = tree_.position(node.charges.begin + std::uint64_t{i} * node.charges.size() / count);
    for (int axis = 0; axis < 3; ++axis) places[axis][i] = place[axis];
  }
  std::array<Real, 4 * rows> values{};
  worker.series->evaluate(worker.last_terms.data(), node.centre, node.radius,
                          {places[0].data(), places[1].data(), places[2].data(), nullptr, count},
                          {&values[0], &values[rows], &values[2 * rows], &values[3 * rows]});
  const double squares = std::inner_product(values.begin() + rows, values.end(), values.begin() + rows, 0.0,
                                            std::plus(), std::multiplies<double>());
  return squares * node.charges.size() / count;
}

/// The near images of a net charge Q give a potential of about 60 Q / L, which the others then cancel. What
/// that loses counts against the field, or against a few times the potential if that is the smaller. Those
/// of a dipole D cancel likewise, from a field of several D / L^3.
template <class Real>
double FarField<Real>::squared_rounding(const Errors& sizes) const {
  if (!far_images_ || !(sizes.potential > 0)) return 0;
  const double error = 60 * std::numeric_limits<Real>::epsilon() * totals_.charge / tree_.box();
  const double to_field = std::max(1 / (tree_.box() * tree_.box()), 0.04 * sizes.field / sizes.potential);
  const double of_dipole =
      8 * std::numeric_limits<Real>::epsilon() * norm(totals_.dipole) / std::pow(tree_.box(), 3);
  return (error * error * to_field + of_dipole * of_dipole) * tree_.nodes()[0].charges.size();
}

template <class Real>
void FarField<Real>::hand_down(const Group& group, tasks::WorkerId worker) {
  group.downward([&](NodeId id) {
    const Node& node = tree_.nodes()[id];
    if (node.is_leaf()) return;
    workers_[worker].series->hand_down(locals_ + id * stride_, node.radius,
                                       children_of(node, workers_[worker]), locals_);
  });
}

template <class Real>
void FarField<Real>::evaluate(NodeId leaf, const fmm::Fields<Real>& fields, tasks::WorkerId worker) {
  const Node& node = tree_.nodes()[leaf];
  workers_[worker].series->evaluate(locals_ + leaf * stride_, node.centre, node.radius,
                                    tree_.charges(node.charges), fields);
  if (far_images_) add_background(node, fields);
}

/// The one part of Ewald's potential that is not harmonic, and so has no expansion.
template <class Real>
void FarField<Real>::add_background(const Node& leaf, const fmm::Fields<Real>& fields) const {
  const double factor = 2 * std::numbers::pi / (3 * std::pow(tree_.box(), 3));
  for (std::uint32_t i = 0; i < leaf.charges.size(); ++i) {
    const Vec3d r = tree_.position(leaf.charges.begin + i) - tree_.nodes()[0].centre;
    fields[0][i] +=
        static_cast<Real>(factor * (dot(r, totals_.charge * r - 2.0 * totals_.dipole) + totals_.spread));
    const Vec3d field = 2 * factor * (totals_.dipole - totals_.charge * r);
    for (int axis = 0; axis < 3; ++axis) fields[1 + axis][i] += static_cast<Real>(field[axis]);
  }
}

template class FarField<float>;
template class FarField<double>;

}  // namespace starling::coulomb
