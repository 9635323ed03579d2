#include "mesh/long_range.hpp"

#include <cmath>
#include <optional>
#include <utility>

#include "mesh/assignment.hpp"
#include "mesh/influence.hpp"
#include "mesh/interpolation.hpp"
#include "mesh/patches.hpp"
#include "mesh/transform.hpp"
#include "mesh/windows.hpp"

namespace starling::mesh {
namespace {

// Nanoseconds. The particles have yet to be counted when the tasks are made, so a top leaf has a typical
// cost.
constexpr float top_leaf_cost = 15e3F;
constexpr float patch_point_cost = 5;
constexpr float plane_point_cost = 7;
constexpr float influence_cost = 0.5F;

}  // namespace

/// What lasts from solve to solve: plans, and tables as long as one side.
struct LongRange::Mesh {
  Mesh(const Slabs& shares, double box, const Band& given, double g)
      : slabs(shares),
        influence(shares, {given.cut * shares.side() / box, given.outer_cut * shares.side() / box}),
        fft(shares.side(), influence.modes()),
        box_size(box),
        band(given),
        newton(g) {}

  Slabs slabs;
  Influence influence;
  Fft fft;
  double box_size;
  Band band;
  double newton;

  [[nodiscard]] double points_per_length() const { return slabs.side() / box_size; }

  [[nodiscard]] FieldUnits units(double total_mass) const {
    const double potential = newton * total_mass * points_per_length();
    const double offset = newton * total_mass * band.integral() / std::pow(box_size, 3);
    return {static_cast<float>(potential * points_per_length()), static_cast<float>(potential),
            static_cast<float>(offset)};
  }
};

class LongRange::Solve {
 public:
  Solve(const Mesh& mesh, const std::vector<Patch>& patches, double total_mass, bool keeps_places, Fill fill,
        Deliver deliver, Fill choose)
      : mesh_(mesh),
        total_mass_(total_mass),
        keeps_places_(keeps_places && !choose),
        fill_(std::move(fill)),
        deliver_(std::move(deliver)),
        choose_(choose ? std::move(choose) : fill_),
        masses_(std::in_place, patches, mesh.slabs),
        transform_(std::in_place, mesh.fft, mesh.slabs),
        windows_(patches, difference_reach),
        potentials_(windows_.patches(), mesh.slabs) {
    for (std::uint32_t top_leaf = 0; top_leaf < patches.size(); ++top_leaf) {
      if (patches[top_leaf].owner == mesh.slabs.rank()) own_.push_back({top_leaf, patches[top_leaf], {}});
    }
  }

  /// Returns the tasks that deliver. After the last, `then` may destroy the solve.
  std::vector<tasks::TaskId> add_tasks(Phases& phases, std::function<void()> then) {
    add_over_top_leaves(phases, "mesh deposit", &Solve::deposit_top_leaf);
    phases.end();
    masses_->send_to_slabs(phases);
    transform_->add_forward(phases, plane_point_cost, [this](int x, std::span<std::int64_t> plane) {
      masses_->add_to_plane(x, plane);
    });
    phases.end_and_free({masses_->bytes()}, [this] { masses_.reset(); });

    phases.add_over_slab("mesh potential", 2 * Transform::sheet_cost + influence_cost, mesh_.slabs,
                         [this](int y) { convolve(y); });
    phases.end();

    transform_->add_backward(phases, plane_point_cost, [this](int x, std::span<const float> plane) {
      potentials_.copy_from_plane(x, plane);
    });
    phases.end_and_free(transform_->arrays(), [this] { transform_.reset(); });
    potentials_.send_to_owners(phases);
    std::vector<tasks::TaskId> deliveries =
        add_over_top_leaves(phases, "mesh forces", &Solve::deliver_top_leaf);
    phases.end_and_free({potentials_.bytes()}, std::move(then));
    return deliveries;
  }

 private:
  struct OwnTopLeaf {
    std::uint32_t number;
    Patch patch;
    std::vector<Place> places;  ///< Kept from the deposit, if memory allows.
  };

  std::vector<tasks::TaskId> add_over_top_leaves(Phases& phases, const char* kind,
                                                 void (Solve::*body)(OwnTopLeaf&)) {
    std::vector<tasks::TaskId> added;
    added.reserve(own_.size());
    for (OwnTopLeaf& top_leaf : own_) {
      const float home = static_cast<float>(added.size()) / own_.size();
      added.push_back(phases.add({kind, top_leaf_cost + patch_point_cost * top_leaf.patch.volume(), home},
                                 [this, body, &top_leaf] { (this->*body)(top_leaf); }));
    }
    return added;
  }

  static std::vector<Mass> masses_in(const OwnTopLeaf& top_leaf, const Fill& fill) {
    std::vector<Mass> masses;
    fill(top_leaf.number, masses);
    return masses;
  }

  void deposit_top_leaf(OwnTopLeaf& top_leaf) {
    const std::vector<Mass> masses = masses_in(top_leaf, fill_);
    const double mass_scale = total_mass_ > 0 ? whole_mass / total_mass_ : 0;
    std::vector<Place> places = locate(masses, top_leaf.patch, mesh_.points_per_length());
    deposit(masses, places, top_leaf.patch, mass_scale, masses_->values(top_leaf.number));
    if (keeps_places_) top_leaf.places = std::move(places);
  }

  void convolve(int y) {
    if (mesh_.influence.vanishes_at(y)) return transform_->clear(y);
    Aligned<Mode> sheet = transform_->read(y);
    mesh_.influence.apply(y, transform_->columns(), sheet.span());
    transform_->write(y, std::move(sheet));
  }

  void deliver_top_leaf(OwnTopLeaf& top_leaf) {
    std::vector<Place> places = std::move(top_leaf.places);
    if (places.empty())
      places = locate(masses_in(top_leaf, choose_), top_leaf.patch, mesh_.points_per_length());
    const std::size_t window = windows_.of(top_leaf.number);
    deliver_(top_leaf.number, interpolate(places, windows_.patches()[window], potentials_.values(window),
                                          mesh_.units(total_mass_)));
  }

  const Mesh& mesh_;
  double total_mass_;
  bool keeps_places_;
  Fill fill_;
  Deliver deliver_;
  Fill choose_;
  std::vector<OwnTopLeaf> own_;
  std::optional<Patches<std::int64_t>> masses_;  ///< Freed before the potentials are written.
  std::optional<Transform> transform_;           ///< Freed before the fields are delivered.
  Windows windows_;
  Patches<float> potentials_;
};

LongRange::LongRange(int side, double box_size, const Band& band, double newton, const comm::World& world,
                     bool keeps_places)
    : mesh_(std::make_unique<Mesh>(Slabs(side, world, Planes::shared), box_size, band, newton)),
      keeps_places_(keeps_places) {}

LongRange::~LongRange() = default;

int LongRange::side() const { return mesh_->slabs.side(); }

std::vector<tasks::TaskId> LongRange::add_tasks(tasks::Graph& graph, comm::Mailbox& mailbox,
                                                const std::vector<TopLeaf>& top_leaves, double total_mass,
                                                Fill fill, Deliver deliver, Fill choose) {
  std::vector<Patch> patches;
  patches.reserve(top_leaves.size());
  for (const TopLeaf& top_leaf : top_leaves)
    patches.push_back(patch_under(top_leaf, mesh_->points_per_length()));
  solve_ = std::make_unique<Solve>(*mesh_, patches, total_mass, keeps_places_, std::move(fill),
                                   std::move(deliver), std::move(choose));

  Phases phases(graph, mailbox);
  return solve_->add_tasks(phases, [this] { solve_.reset(); });
}

}  // namespace starling::mesh
