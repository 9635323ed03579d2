#pragma once

#include <span>
#include <vector>

#include "exchange/inbox.hpp"
#include "module/step_plan.hpp"

namespace starling::engine {

/// The modules' share of phases 4 and 5, which run once the ranks have agreed that the step stands.
class ModuleStages {
 public:
  ModuleStages(const Runtime& runtime, const Domain& domain, const StepContext& now, Dataflow& flow);

  /// Ahead of a step.
  void prepare();
  [[nodiscard]] const Moment& moment() const { return *moment_; }

  /// Runs the loops over neighbours, for the cells of the gas's `halo`, in graphs of their own. Returns, in
  /// tree order, the `active` cells and the others that have messages, or all if an event is due.
  std::vector<CellId> scatter(const Halo& halo, std::span<const CellId> active);

  /// From the cell's last task, after its kick: sources, messages, the limiter's `wake`, and conversions.
  /// Returns whether any of them may have changed an inactive particle.
  bool act_on(CellId id, const std::function<bool()>& wake, GalaxyCounts<double>& counts);

  /// Between steps. Returns whether the cell had any of these particles.
  bool seed(CellId id, std::span<const std::uint64_t> ids);

  /// Once all cells have had their turn.
  void clear();

 private:
  struct Message {
    std::uint32_t cell, index;
    std::uint32_t loop;
    StepPlan::Payload payload;
  };

  /// A cell's gas as the loops read it. Only the fields that they declare cross ranks.
  struct Readable {
    struct Record {
      Vec3d position;
      std::uint64_t id;
      float mass;
    };

    std::vector<Record> records;
    std::vector<float> values;  ///< By particle, and then as in `shared_fields_`.
    std::vector<space::Box> chunks;
  };

  struct Image {
    CellId cell;
    Vec3d shift;
  };

  /// A step at the start of a timeline has no length.
  [[nodiscard]] bool scatters() const { return !plan_.scatters.empty() && now_.tick > 0; }
  [[nodiscard]] std::vector<Image> images_near(CellId id) const;
  void make_readable(CellId id);
  void write_messages(CellId id);
  void visit_neighbours(const GasCell& cell, const GasRef& sender, std::uint32_t loop, const Vec3d& centre,
                        double support, const Image& image, std::vector<Message>& messages) const;

  const Runtime& runtime_;
  const Domain& domain_;
  const StepContext& now_;
  const StepPlan& plan_;
  Dataflow& flow_;
  std::vector<double> units_;
  std::optional<Moment> moment_;
  std::vector<FieldId> shared_fields_;
  DataId readable_data_;
  CellArray<Readable> readable_;
  CellArray<std::vector<Image>> near_;
  std::vector<CellId> read_;  ///< Of any rank, in this step.
  Inbox<Message> inbox_;
};

}  // namespace starling::engine
