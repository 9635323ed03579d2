#include "analysis/groups/star_lengths.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <unordered_map>
#include <utility>

#include "analysis/groups/kernel_support.hpp"
#include "analysis/groups/routing.hpp"
#include "io/species.hpp"

// More neighbours only shrink a kernel. So the support that one rank finds among its own points bounds the
// true one, and only the ranks within that bound need to be asked for their distances.
namespace starling::groups {
namespace {

constexpr std::uint32_t clump_size = 256;
constexpr tasks::Task clump_task{"star lengths", 8e3F * clump_size};

/// The stars are numbered cell by cell.
struct Lengths {
  std::unordered_map<std::uint32_t, std::uint32_t> first_slots;  ///< By cell.
  std::vector<double> by_slot;
};

struct GasAndStars {
  std::vector<Point> gas, stars;
};

GasAndStars gather(const io::SnapshotView& view, const SimulationBox& simulation_box, Lengths& lengths,
                   tasks::Scheduler& scheduler) {
  std::vector<GasAndStars> cells(view.cells.size());
  std::vector<io::CellOutput> scratch(scheduler.workers());
  scheduler.for_each({"star collect", 20e3F}, cells.size(), [&](std::size_t b, tasks::WorkerId worker) {
    view.fill(view.cells[b], scratch[worker]);
    cells[b].gas.reserve(scratch[worker].gas.size());
    for (const io::GasOutput& gas : scratch[worker].gas)
      cells[b].gas.push_back({space::wrap(simulation_box, gas.position)});
    for (const io::BodyOutput& body : scratch[worker].collisionless) {
      if (body.type == io::star_type) cells[b].stars.push_back({space::wrap(simulation_box, body.position)});
    }
  });

  GasAndStars all;
  std::size_t gas_count = 0;
  for (const GasAndStars& cell : cells) gas_count += cell.gas.size();
  all.gas.reserve(gas_count);
  std::uint32_t slot = 0;
  for (std::size_t b = 0; b < cells.size(); ++b) {
    const GasAndStars cell = std::move(cells[b]);
    lengths.first_slots[view.cells[b]] = slot;
    all.gas.insert(all.gas.end(), cell.gas.begin(), cell.gas.end());
    for (const Point& star : cell.stars) all.stars.emplace_back(star).slot = slot++;
  }
  lengths.by_slot.resize(slot);
  return all;
}

double largest_support(const Tree& stars, const Tree& sources, const SimulationBox& simulation_box,
                       const comm::World& world) {
  const Vec3d& size = simulation_box.size;
  if (simulation_box.periodic) return std::min({size.x, size.y, size.z}) / 2;
  space::Box bounds;
  for (const space::Box& box : world.all_gather(std::vector{stars.root().box, sources.root().box}))
    bounds.add(box);
  return std::max({2 * std::sqrt(Metric::span(bounds)), size.x, size.y, size.z});
}

/// One of the boxes that together hold a rank's sources.
struct SourceBox {
  space::Box box;
  int rank = 0;
};

struct Question {
  Vec3d position;
  double limit = 0;
  std::uint32_t star = 0;  ///< Its place in the asker's tree.
  int rank = 0;            ///< That is asked.
};

struct Distance {
  std::uint64_t star = 0;
  double value = 0;
};

int rank_asked(const Question& question) { return question.rank; }

std::size_t batches_of(std::size_t count) { return (count + clump_size - 1) / clump_size; }

template <class T>
std::span<T> batch_of(std::span<T> all, std::size_t batch) {
  const std::span<T> rest = all.subspan(batch * clump_size);
  return rest.first(std::min<std::size_t>(rest.size(), clump_size));
}

/// The supports of this rank's stars among the sources of all ranks. All members are collective.
class Supports {
 public:
  Supports(const Tree& stars, const Tree& sources, const sph::PointKernel& solver, const Metric& metric,
           const comm::World& world, tasks::Scheduler& scheduler)
      : stars_(stars),
        sources_(sources),
        solver_(solver),
        metric_(metric),
        world_(world),
        scheduler_(scheduler),
        clumps_(stars.cover([](const Tree::Node& node) { return node.size() <= clump_size; })) {
    std::vector<SourceBox> mine;
    for (const Tree::Node& node :
         sources.cover([&](const Tree::Node& n) { return n.size() <= sources.size() / 64; })) {
      mine.push_back({node.box, world.rank()});
    }
    outlines_ = world.all_gather(mine);
  }

  /// In the order of the stars' tree.
  std::vector<double> find(double limit) && {
    bound(limit);
    // Rounds keep the distances in flight to some tens of megabytes.
    constexpr std::size_t clumps_per_round = 256;
    std::array most_clumps{static_cast<double>(clumps_.size())};
    world_.max(most_clumps);
    for (std::size_t first = 0; first < static_cast<std::size_t>(most_clumps[0]); first += clumps_per_round) {
      const std::size_t begin = std::min(first, clumps_.size());
      refine(begin, std::min(clumps_per_round, clumps_.size() - begin));
    }
    return std::move(supports_);
  }

 private:
  /// The rank with the nearest sources, and this one in a tie.
  [[nodiscard]] int host_of(const Tree::Node& clump) const {
    const space::Box centre{clump.box.centre(), clump.box.centre()};
    const auto remoteness = [&](const SourceBox& outline) {
      return std::pair(metric_.gap(centre, outline.box), outline.rank != world_.rank());
    };
    return std::ranges::min_element(outlines_, {}, remoteness)->rank;
  }

  /// Solves each star among the sources of its clump's host alone.
  void bound(double limit) {
    std::vector<Question> questions(stars_.size());
    hosts_.resize(clumps_.size());
    scheduler_.for_each(clump_task, clumps_.size(), [&](std::size_t c, tasks::WorkerId) {
      hosts_[c] = host_of(clumps_[c]);
      for (std::uint32_t i = clumps_[c].begin; i < clumps_[c].end; ++i) {
        questions[i] = {stars_.points()[i].position, limit, i, hosts_[c]};
      }
    });
    supports_ = ask(world_, questions, rank_asked, [&](const std::vector<Question>& asked) {
      return answer<double>(asked, [](const Question&, double support, const auto&, auto& answers) {
        answers.push_back(support);
      });
    });
  }

  /// Calls reply(question, support, distances, answers) for each, and returns the answers in order.
  template <class Answer, class Reply>
  std::vector<Answer> answer(std::span<const Question> questions, const Reply& reply) {
    return scheduler_.collect<Answer>(
        clump_task, batches_of(questions.size()), [&](std::size_t batch, std::vector<Answer>& answers) {
          std::vector<double> distances;
          for (const Question& q : batch_of(questions, batch)) {
            reply(q, find_support(solver_, sources_, metric_, q.position, q.limit, distances), distances,
                  answers);
          }
        });
  }

  /// For each star that reaches sources other than its host's, a question to each rank that it reaches.
  void list_questions(std::size_t c, std::vector<Question>& questions) const {
    const Tree::Node& clump = clumps_[c];
    const auto reaches = [&](const space::Box& box, double support, const SourceBox& outline) {
      return std::sqrt(metric_.gap(box, outline.box)) <= support;
    };
    const double widest = std::ranges::max(std::span(supports_).subspan(clump.begin, clump.size()));
    std::vector<SourceBox> near;
    for (const SourceBox& outline : outlines_) {
      if (outline.rank != hosts_[c] && reaches(clump.box, widest, outline)) near.push_back(outline);
    }
    for (std::uint32_t i = clump.begin; i < clump.end; ++i) {
      const Vec3d& position = stars_.points()[i].position;
      int last = -1;  // The outlines are in rank order.
      for (const SourceBox& outline : near) {
        if (outline.rank == last || !reaches({position, position}, supports_[i], outline)) continue;
        last = outline.rank;
        questions.push_back({position, supports_[i], i, last});
      }
      if (last >= 0) questions.push_back({position, supports_[i], i, hosts_[c]});
    }
  }

  /// Solves those stars of some clumps again, with the distances from all ranks.
  void refine(std::size_t first, std::size_t count) {
    const std::vector<Question> questions = scheduler_.collect<Question>(
        clump_task, count,
        [&](std::size_t c, std::vector<Question>& found) { list_questions(first + c, found); });
    std::vector<std::vector<Distance>> replies;
    for (const std::vector<Question>& asked : deliver(world_, questions, rank_asked)) {
      replies.emplace_back();
      if (asked.empty()) continue;
      replies.back() =
          answer<Distance>(asked, [](const Question& q, double, const auto& distances, auto& answers) {
            for (const double r : distances) answers.push_back({q.star, r});
          });
    }
    replies = world_.exchange(std::move(replies));

    // Each reply is in the order of the stars.
    scheduler_.for_each(clump_task, count, [&](std::size_t c, tasks::WorkerId) {
      const Tree::Node& clump = clumps_[first + c];
      std::vector<std::vector<double>> distances(clump.size());
      for (const std::vector<Distance>& reply : replies) {
        auto next = std::ranges::lower_bound(reply, std::uint64_t{clump.begin}, {}, &Distance::star);
        for (; next != reply.end() && next->star < clump.end; ++next) {
          distances[next->star - clump.begin].push_back(next->value);
        }
      }
      for (std::uint32_t i = 0; i < clump.size(); ++i) {
        double& support = supports_[clump.begin + i];
        if (!distances[i].empty()) support = solver_.solve(distances[i], support);
      }
    });
  }

  const Tree &stars_, &sources_;
  sph::PointKernel solver_;
  Metric metric_;
  const comm::World& world_;
  tasks::Scheduler& scheduler_;
  std::vector<Tree::Node> clumps_;   ///< Of stars.
  std::vector<int> hosts_;           ///< By clump.
  std::vector<SourceBox> outlines_;  ///< Of all ranks.
  std::vector<double> supports_;
};

}  // namespace

io::SnapshotView with_star_lengths(io::SnapshotView view, const io::StarKernel& kernel,
                                   const SimulationBox& simulation_box, const comm::World& world,
                                   tasks::Scheduler& scheduler) {
  Lengths lengths;
  GasAndStars points = gather(view, simulation_box, lengths, scheduler);
  std::array<std::uint64_t, 2> counts{points.gas.size(), points.stars.size()};
  world.sum(counts);
  const auto [gas_count, star_count] = counts;
  if (star_count == 0) return view;

  const Tree gas(std::move(points.gas), scheduler);
  const Tree stars(std::move(points.stars), scheduler);
  const Tree& sources = gas_count > 0 ? gas : stars;
  const double ratio = kernel.kernel.support_ratio;
  const double limit = std::min(largest_support(stars, sources, simulation_box, world), ratio * kernel.h_max);
  const std::vector<double> supports =
      Supports(stars, sources, {kernel.kernel, kernel.eta}, Metric(simulation_box), world, scheduler)
          .find(limit);
  for (std::uint32_t i = 0; i < stars.size(); ++i)
    lengths.by_slot[stars.points()[i].slot] = supports[i] / ratio;

  view.fill = [fill = std::move(view.fill), known = std::make_shared<const Lengths>(std::move(lengths))](
                  std::uint32_t cell, io::CellOutput& out) {
    fill(cell, out);
    std::uint32_t slot = known->first_slots.at(cell);
    for (io::BodyOutput& body : out.collisionless) {
      if (body.type == io::star_type) body.h = known->by_slot[slot++];
    }
  };
  return view;
}

}  // namespace starling::groups
