#include "physics/gravity/upward.hpp"

#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "physics/gravity/upward.cpp"
#include <hwy/foreach_target.h>

#include "fmm/operators-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::fmm::HWY_NAMESPACE {
namespace {

/// Zero in the lanes from `end` on.
HWY_INLINE Vectors offsets_at(const Sources& sources, std::uint32_t i, std::uint32_t end,
                              const Vec3d& centre) {
  const Mask inside = first(end - i);
  return {keep(inside, load_relative(&sources.position.x[i], centre.x)),
          keep(inside, load_relative(&sources.position.y[i], centre.y)),
          keep(inside, load_relative(&sources.position.z[i], centre.z))};
}

}  // namespace

float scan_radius(const Sources& sources, space::Range range, const Node& node) {
  const Vec3d centre = node.centre();
  Floats farthest = 0.0F;
  for (std::uint32_t i = range.begin; i < range.end; i += width) {
    Vectors offset = offsets_at(sources, i, range.end, centre);
    farthest = max(farthest, dot(offset, offset));
  }
  return std::sqrt(highest(farthest));
}

Node scan_leaf(const Sources& sources, space::Range range) {
  Node node;
  node.time = static_cast<float>(sources.time);
  node.count = static_cast<float>(range.size());
  double mass = 0;
  Vec3d moment, momentum;
  for (std::uint32_t i = range.begin; i < range.end; ++i) {
    // The floor gives a leaf of massless tracers a centre.
    const double weight = std::max(sources.mass[i], std::numeric_limits<float>::min());
    mass += weight;
    moment += weight * sources.position[i];
    momentum += weight * sources.velocity_of(i).as<double>();
  }
  node.mass = static_cast<float>(mass);
  node.set_centre(moment * (1 / mass));
  node.velocity = (momentum * (1 / mass)).as<float>();

  const Vec3d centre = node.centre();
  const auto& [u, v, w] = sources.velocity;
  Floats farthest = 0.0F, fastest = 0.0F, softest = 0.0F;
  Vectors half = spread({});
  for (std::uint32_t i = range.begin; i < range.end; i += width) {
    const Mask inside = first(range.end - i);
    Vectors offset = offsets_at(sources, i, range.end, centre);
    Vectors relative = Vectors{load(&u[i]), load(&v[i]), load(&w[i])} - spread(node.velocity);
    half = {max(half.x, abs(offset.x)), max(half.y, abs(offset.y)), max(half.z, abs(offset.z))};
    farthest = max(farthest, dot(offset, offset));
    fastest = max(fastest, keep(inside, dot(relative, relative)));
    softest = max(softest, keep(inside, load(&sources.softening[i])));
  }
  node.half = {highest(half.x), highest(half.y), highest(half.z)};
  node.radius = std::sqrt(highest(farthest));
  node.swelling = std::sqrt(highest(fastest));
  node.softening = highest(softest);
  node.size = boundless;
  return node;
}

float scan_size(const Sources& sources, space::Range range, const Node& node) {
  const Vec3d centre = node.centre();
  const Floats unit = 1 / (node.scale() * node.scale());
  Floats moment = 0.0F;
  for (std::uint32_t i = range.begin; i < range.end; i += width) {
    Vectors offset = offsets_at(sources, i, range.end, centre);
    const Floats squared = dot(offset, offset) * unit;
    moment += load(&sources.mass[i]) * squared * squared * squared;
  }
  return node.scale() * std::pow(sum(moment) / node.mass, 1.0F / 6);
}

Moments particles_to_moments(const Sources& sources, space::Range range, const Node& node) {
  const Vec3d centre = node.centre();
  const Floats unit = 1 / node.scale();
  Expansion<Floats, order> sums;
  set_zero(sums);
  for (std::uint32_t i = range.begin; i < range.end; i += width) {
    const Floats mass = keep(first(range.end - i), load(&sources.mass[i]));
    auto terms = regular<order>(mass, unit * offsets_at(sources, i, range.end, centre));
    for (std::size_t t = 0; t < sums.size(); ++t) sums[t] += terms[t];
  }
  Moments moments{};
  add_sums(sums, moments.terms);
  return moments;
}

void moments_to_moments(Moments& parent, const Moments& child, const Vec3f& offset, float ratio) {
  add_child<order>(parent.terms, child.terms, offset, ratio);
}

}  // namespace starling::fmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::fmm {

HWY_EXPORT(scan_leaf);
HWY_EXPORT(scan_radius);
HWY_EXPORT(scan_size);
HWY_EXPORT(particles_to_moments);
HWY_EXPORT(moments_to_moments);

namespace {

Vec3d centre_at(const Node& node, float time) {
  return node.centre() + (node.velocity * (time - node.time)).as<double>();
}

}  // namespace

Node leaf_node(const Sources& sources, space::Range range) {
  return HWY_DYNAMIC_DISPATCH(scan_leaf)(sources, range);
}

Node parent_node(const Node& first, const Node& second) {
  Node parent;
  parent.mass = first.mass + second.mass;
  parent.softening = std::max(first.softening, second.softening);
  parent.time = std::min(first.time, second.time);
  parent.count = first.count + second.count;
  const float share = second.mass / parent.mass;
  const Vec3d start = centre_at(first, parent.time);
  parent.set_centre(start + (centre_at(second, parent.time) - start) * double{share});
  parent.velocity = first.velocity + (second.velocity - first.velocity) * share;

  double moment = 0;
  for (const Node* child : {&first, &second}) {
    const Vec3d offset = centre_at(*child, parent.time) - parent.centre();
    const double distance = norm(offset);
    const float swollen = child->swelling * std::abs(parent.time - child->time);
    parent.radius = std::max(parent.radius, static_cast<float>(distance) + (child->radius + swollen));
    parent.half =
        max(parent.half, max(offset, Vec3d{} - offset).as<float>() + child->half + Vec3f::all(swollen));
    parent.swelling = std::max(parent.swelling,
                               static_cast<float>(norm(child->velocity - parent.velocity)) + child->swelling);
    // The mean of |d + x|^6 over the directions of x.
    const double d2 = distance * distance;
    const double x2 = double{child->size} * child->size;
    moment += child->mass * (d2 * d2 * d2 + 7 * d2 * x2 * (d2 + x2) + x2 * x2 * x2);
  }
  parent.size = std::max(first.size, second.size) < boundless
                    ? static_cast<float>(std::pow(moment / parent.mass, 1.0 / 6))
                    : boundless;
  return parent;
}

float radius_of(const Sources& sources, space::Range range, const Node& node) {
  return HWY_DYNAMIC_DISPATCH(scan_radius)(sources, range, node);
}

float size_of(const Sources& sources, space::Range range, const Node& node) {
  return HWY_DYNAMIC_DISPATCH(scan_size)(sources, range, node);
}

Moments leaf_moments(const Sources& sources, space::Range range, const Node& node) {
  return HWY_DYNAMIC_DISPATCH(particles_to_moments)(sources, range, node);
}

void add_moments(const Node& child, const Moments& child_moments, const Node& parent,
                 Moments& parent_moments) {
  const Vec3f offset = (centre_at(child, parent.time) - parent.centre()).as<float>() * (1 / parent.scale());
  HWY_DYNAMIC_DISPATCH(moments_to_moments)(parent_moments, child_moments, offset,
                                           child.scale() / parent.scale());
}

}  // namespace starling::fmm
#endif
