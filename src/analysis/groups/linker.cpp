#include "analysis/groups/linker.hpp"

#include <vector>

namespace starling::groups {
namespace {

tasks::Task task_for(const char* kind, const Tree::Node& patch, const Tree& tree) {
  const auto home = static_cast<float>(0.999 * patch.begin / tree.size());
  return {kind, 100.0F * static_cast<float>(patch.size()), home};
}

}  // namespace

struct Linker::Branch {
  Part part;
  const Tree::Node& node;

  [[nodiscard]] Branch lower() const { return {part, part.tree->lower(node)}; }
  [[nodiscard]] Branch upper() const { return {part, part.tree->upper(node)}; }
  [[nodiscard]] const Vec3d& position(std::uint32_t i) const { return part.tree->points()[i].position; }
  [[nodiscard]] std::uint32_t member(std::uint32_t i) const { return part.first + i; }
  [[nodiscard]] std::uint32_t first_member() const { return member(node.begin); }
};

/// The units of work. No clique is divided among them, so all cliques are united by link_within().
std::vector<Tree::Node> Linker::patches(const Tree& tree) const {
  return tree.cover([&](const Tree::Node& node) { return node.size() <= 2048 || is_clique(node); });
}

Linker::Part Linker::add(const Tree& tree, tasks::Graph& graph) {
  const Part part{&tree, sets_.size()};
  sets_.add(tree.size());

  const std::vector<Tree::Node> nodes = patches(tree);
  const tasks::TaskId first = graph.size();
  for (const Tree::Node& patch : nodes) {
    graph.add(task_for("fof within", patch, tree),
              [=, this](tasks::WorkerId) { link_within({part, patch}); });
  }
  const tasks::TaskId cliques_united = graph.add({"fof within"}, [](tasks::WorkerId) {});
  for (tasks::TaskId task = first; task < cliques_united; ++task) graph.depend(task, cliques_united);
  for (const Tree::Node& patch : nodes) {
    const auto body = [=, this](tasks::WorkerId) { link_onward({part, patch}, {part, part.tree->root()}); };
    graph.depend(cliques_united, graph.add(task_for("fof between", patch, tree), body));
  }
  return part;
}

void Linker::join(const Part& a, const Part& b, tasks::Graph& graph) {
  if (b.tree->size() == 0) return;
  for (const Tree::Node& patch : patches(*a.tree)) {
    graph.add(task_for("fof between", patch, *a.tree),
              [=, this](tasks::WorkerId) { link_between({a, patch}, {b, b.tree->root()}); });
  }
}

void Linker::link_within(const Branch& branch) {
  const Tree::Node& node = branch.node;
  if (is_clique(node)) {
    for (std::uint32_t i = node.begin; i < node.end; ++i)
      sets_.unite(branch.first_member(), branch.member(i));
  } else if (node.is_leaf()) {
    for (std::uint32_t i = node.begin; i < node.end; ++i) {
      link_point(branch.position(i), branch.member(i), branch, i + 1);
    }
  } else {
    link_within(branch.lower());
    link_within(branch.upper());
    link_between(branch.lower(), branch.upper());
  }
}

/// With those points of `rest` that come after the patch in their common tree.
void Linker::link_onward(const Branch& patch, const Branch& rest) {
  if (rest.node.end <= patch.node.end) return;
  if (rest.node.begin >= patch.node.end) return link_between(patch, rest);
  link_onward(patch, rest.lower());
  link_onward(patch, rest.upper());
}

void Linker::link_between(const Branch& a, const Branch& b) {
  if (metric_.gap(a.node.box, b.node.box) >= reach_) return;
  const bool cliques = is_clique(a.node) && is_clique(b.node);
  const auto settled = [&] {
    return cliques && sets_.root(a.first_member()) == sets_.root(b.first_member());
  };
  if (settled()) return;

  // The wider node is the one to divide. A leaf's box may be in range of a dense core that its points are
  // not.
  const bool a_is_wider = Metric::span(a.node.box) > Metric::span(b.node.box);
  const Branch& wider = a_is_wider ? a : b;
  const Branch& other = a_is_wider ? b : a;
  if (wider.node.is_leaf()) {
    for (std::uint32_t i = wider.node.begin; i < wider.node.end && !settled(); ++i)
      link_to_branch(wider.position(i), wider.member(i), other);
  } else {
    link_between(wider.lower(), other);
    link_between(wider.upper(), other);
  }
}

void Linker::link_to_branch(const Vec3d& position, std::uint32_t member, const Branch& branch) {
  if (metric_.gap({position, position}, branch.node.box) >= reach_) return;
  if (branch.node.is_leaf()) return link_point(position, member, branch, branch.node.begin);
  if (is_clique(branch.node) && sets_.root(member) == sets_.root(branch.first_member())) return;
  link_to_branch(position, member, branch.lower());
  link_to_branch(position, member, branch.upper());
}

void Linker::link_point(const Vec3d& position, std::uint32_t member, const Branch& leaf, std::uint32_t from) {
  for (std::uint32_t i = from; i < leaf.node.end; ++i) {
    if (metric_.between(position, leaf.position(i)) < reach_) sets_.unite(member, leaf.member(i));
  }
}

}  // namespace starling::groups
