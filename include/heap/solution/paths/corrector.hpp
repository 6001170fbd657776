#pragma once

#include <heap/solution/gaussian/law.hpp>
#include <heap/solution/paths/tally.hpp>
#include <heap/solution/paths/walk.hpp>

#include <algorithm>
#include <limits>
#include <memory>
#include <span>
#include <variant>
#include <vector>

namespace heap::HEAP_SIMD::detail {

using MakeFieldJets = FieldJets (*)(const Run&);

/// A field that is zero everywhere. Paths then sum the sources, the boundary values and g themselves, which for a
/// linear equation is cheaper than correcting a poor field.
inline FieldJets no_field(const Run& /*run*/) {
  return [](std::span<const double> /*theta*/, const PointSet& points, Order order, const JetExtras& /*extras*/,
            Tensor<double>& jets) {
    const Shape shape{gradient_row + (order >= Order::gradient ? points.dim() : 0), points.pitch()};
    if (jets.shape() != shape) jets = Tensor<double>(shape);
  };
}

/// Runs paths from points at one time, to find the error of a run's field there.
class Corrector {
 public:
  static constexpr Index first_exact_blocks = 2;

  HEAP_DIRECTS Corrector(const Run& run, double t, MakeFieldJets make_jets, Budget& budget)
      : obstacle_(run.in_logarithms || run.is_soft ? Obstacle{} : Obstacle::of(*run.setting)),
        run_(without_stops(run)),
        jets_(make_jets(run_)),
        rate_(run_, run.relaxation / 8, jets_),
        marks_(*run.setting),
        budget_(budget),
        t_(t),
        comes_from_payoffs_(!run.in_logarithms && comes_from_payoffs(*run.setting)),
        floor_(run.setting->timetable.empty() || !stays_nonnegative(*run.setting) ? -HUGE_VAL
                                                                                  : 1e-12 * run.ansatz.scale),
        has_field_(make_jets != no_field),
        grids_share_paths_(has_exact_steps(*run_.setting) && !run.in_logarithms),
        is_exact_(!run.setting->timetable.empty() && run.setting->constraints.empty() && has_exact_steps(*run.setting)),
        parts_(has_field_ ? parts_of(run) : 1),
        step_cost_((has_field_ ? cost_of_reading(run) : 300) +
                   static_cast<double>(parts_) * cost_of_move(*run.setting)) {
    run_.in_logarithms = run_.in_logarithms && has_field_;
    const Index steps = obstacle_ || (!has_field_ && !run.setting->dynamics->is_constant()) ? 128
                        : run.setting->walls.empty()                                        ? 32
                                                                                            : 64;
    set_steps(is_exact_ ? std::max<Index>(128, least_steps()) : std::max(steps, 4 * least_steps()));
  }

  /// The same at another time.
  Corrector(const Corrector& other, double t)
      : obstacle_(other.obstacle_),
        run_(other.run_),
        jets_(other.jets_),
        rate_(run_, run_.relaxation / 8, jets_),
        marks_(other.marks_),
        budget_(other.budget_),
        t_(t),
        comes_from_payoffs_(other.comes_from_payoffs_),
        floor_(other.floor_),
        has_field_(other.has_field_),
        grids_share_paths_(other.grids_share_paths_),
        is_exact_(other.is_exact_),
        parts_(other.parts_),
        step_cost_(other.step_cost_) {
    set_steps(other.steps_);
  }

  Corrector(const Corrector&) = delete;  // the rate refers to the run
  Corrector& operator=(const Corrector&) = delete;

  const Run& run() const { return run_; }
  const Obstacle& obstacle() const { return obstacle_; }
  bool has_field() const { return has_field_; }
  bool needs_paid_paths() const { return comes_from_payoffs_; }
  double time() const { return t_; }
  bool is_exact() const { return is_exact_; }
  bool has_time() const { return budget_.seconds() > 0; }
  Index steps() const { return steps_; }

  /// With fewer, the grids would not differ.
  Index least_steps() const {
    return std::max<Index>(16, (is_exact_ ? 2 : 4) * std::ssize(run_.setting->timetable.up_to(t_)));
  }

  OutcomeRows layout() const {
    const Timetable& timetable = run_.setting->timetable;
    // Under an obstacle, even a linear event may turn the best stop into the worst.
    return {static_cast<bool>(obstacle_), obstacle_ ? !timetable.up_to(t_).empty() : !timetable.is_affine(t_)};
  }

  /// Every tally must then `begin` again.
  void set_steps(Index steps) {
    steps_ = steps;
    grid_ = grid(0);
  }

  /// Of one block of paths, on all its grids.
  double block_cost() const { return (is_exact_ ? 1 : 1.5) * cost_of(grid_); }

  /// The field, as the paths see it: without the bounds that `Solution::values` holds it to.
  double field_at(Point x) const {
    PointSet point(std::ssize(x), 1);
    point.set(0, x);
    Tensor<double> jets;
    jets_(run_.trajectory.at(t_), point, Order::value, {}, jets);
    return jets.data()[0];
  }

  /// For the trapezoid rule.
  TimeGrid nested_grid(Index steps, Index variant) const { return {time_grid(marks_, t_, steps, variant)}; }

  /// Of one block on it.
  double cost_of(const TimeGrid& times) const {
    return block_size * static_cast<double>(times.times.size()) * step_cost_;
  }

  /// Paths from `x` that a witness drives, with a block for each key.
  Outcomes walk(Point x, std::span<const std::uint64_t> keys, const TimeGrid& grid, Index stride, Witness& witness) {
    PointSet starts = PointSet::unset(run_.ansatz.dim, std::ssize(keys) * block_size);
    for (Index i = 0; i < starts.dim(); ++i) std::fill_n(starts.row(i), starts.count, x[i]);
    budget_.spend(static_cast<double>(keys.size()) * cost_of(grid) / static_cast<double>(stride));
    return Walk(course(), std::move(starts), keys, &witness)(grid, stride, 1, 0);
  }

  /// Starts each tally afresh, with this many blocks.
  HEAP_DIRECTS void begin(std::span<Tally* const> tallies, Index blocks) {
    const Index together = std::max<Index>(batch_blocks() / blocks, 1);
    for (Index first = 0; first < std::ssize(tallies); first += together) {
      const auto some = tallies.subspan(first, std::min(together, std::ssize(tallies) - first));
      std::vector<Block> batch;
      for (Tally* tally : some) {
        for (Index k = 0; k < blocks; ++k) batch.push_back({tally, k});
      }
      Readings readings;
      const Outcomes fine = walk(batch, grid_, 1, 4, readings);
      const Outcomes coarse = is_exact_ ? fine : walk(batch, grid_, 2, 0, readings);
      const Outcomes coarsest = obstacle_ || is_exact_ ? Outcomes{} : walk(batch, grid_, 4, 0, readings);
      const Index paths = blocks * block_size;
      const std::vector<Nonlinearity> found = NonlinearityProbe(run_, rate_, fine, paths, t_)();
      for (Index k = 0; k < std::ssize(some); ++k) {
        some[k]->grid = steps_;
        some[k]->restart(found[k], std::span(fine.rows[0]).subspan(k * paths, paths));
        some[k]->add(fine, coarse, k * paths, paths);
        if (!obstacle_ && !is_exact_) some[k]->compare(fine, coarse, coarsest, k * paths, paths);
      }
    }
  }

  /// Adds blocks, until each tally has `growth` times as many. Each few blocks get a grid of their own, which averages
  /// the `Ripple` away. Blocks of the same number share it, so that differences between starts stay smooth.
  HEAP_DIRECTS void extend(std::span<Tally* const> tallies, double growth) {
    std::vector<Index> ends;
    Index first = std::numeric_limits<Index>::max();
    for (const Tally* tally : tallies) {
      ends.push_back(static_cast<Index>(std::ceil(growth * static_cast<double>(tally->blocks()))));
      first = std::min(first, tally->blocks());
    }
    for (const Index count = std::ssize(tallies); first < std::ranges::max(ends);) {
      const auto [variant, each] = batch_at(first, count);
      std::vector<Block> all;
      for (Index j = 0; j < count; ++j) {
        for (Index k = tallies[j]->blocks(); k < std::min(first + each, ends[j]); ++k) all.push_back({tallies[j], k});
      }
      const TimeGrid times = grid(variant);
      for (Index k = 0; k < std::ssize(all); k += batch_blocks())
        add(std::span(all).subspan(k, std::min(batch_blocks(), std::ssize(all) - k)), times);
      first += each;
    }
  }

 private:
  static constexpr Index least_blocks = 8;         // in a batch; fewer would not keep the threads busy
  static constexpr Index most_shared_steps = 512;  // the readings of more would take over 25 MB

  struct Block {
    Tally* tally;
    Index number;
  };

  /// The variant of the grid for the blocks from `first` on of `count` tallies, and how many of each share it.
  std::pair<Index, Index> batch_at(Index first, Index count) const {
    if (!is_exact_) {
      const Index fewer = marks_.events.empty() ? 1 : 4;  // each event adds to the ripple
      return {first, std::max(std::min(first / (16 * fewer), batch_blocks() / count),
                              (least_blocks / fewer + count - 1) / count)};
    }
    // Each group of shifts gets a few grids before the batches grow.
    Index variant = 0;
    for (Index end = first_exact_blocks; true;
         end += first_exact_blocks << std::min<Index>(++variant / (4 * shift_groups), 3)) {
      if (end > first) return {variant, end - first};
    }
  }

  TimeGrid grid(Index variant) const {
    return is_exact_ ? shifted_grid(marks_.events, t_, steps_, variant, run_.seed) : nested_grid(steps_, variant);
  }

  static bool has_exact_steps(const Setting& setting) {
    if (!setting.constraints.empty() || !LawFinder::is_autonomous(setting)) return false;
    const std::optional<GaussianLaw> law = LawFinder(setting)({0, setting.horizon});
    return law && law->lambda == 0;
  }

  /// A walk may keep some numbers for each path and event.
  Index batch_blocks() const { return std::min<Index>(64, 16384 / (1 + std::ssize(marks_.events))); }

  Walk::Course course() { return {run_, obstacle_, jets_, rate_, layout(), floor_}; }

  Run without_stops(const Run& run) const {
    auto setting = std::make_shared<Setting>(*run.setting);
    if (obstacle_ || run.in_logarithms) std::erase_if(setting->constraints, bounds_u);
    Run freed = run;
    freed.setting = std::move(setting);
    return freed;
  }

  /// Of one path, as in `Plan::work`, like the next.
  static double cost_of_reading(const Run& run) {
    const auto* formula = std::get_if<FormulaForm>(&run.ansatz.form);
    const double sweeps = formula != nullptr ? 100.0 * formula->sweeps->program.size() : 0;
    return 600 + sweeps + static_cast<double>(run.ansatz.parameters()) * (3 + run.ansatz.dim / 2.0);
  }

  static double cost_of_move(const Setting& setting) {
    const Bytecode& equation = setting.rhs_code->linearised();
    return 100 + setting.dim * (setting.walls.empty() ? 100.0 : 400.0) +
           static_cast<double>(4 * equation.words.size() + equation.numbers.size());
  }

  /// Coefficients that change along a path need short steps, which cost little beside reading the field.
  static Index parts_of(const Run& run) {
    if (run.setting->dynamics->is_constant() || run.in_logarithms) return 1;
    return static_cast<Index>(std::clamp(cost_of_reading(run) / cost_of_move(*run.setting), 1.0, 16.0));
  }

  HEAP_DIRECTS void add(std::span<const Block> batch, const TimeGrid& grid) {
    Readings readings;
    const Outcomes fine = walk(batch, grid, 1, 0, readings);
    const Outcomes coarse = is_exact_ ? fine : walk(batch, grid, 2, 0, readings);
    for (Index first = 0, end = 0; first < std::ssize(batch); first = end) {
      while (end < std::ssize(batch) && batch[end].tally == batch[first].tally) ++end;
      batch[first].tally->add(fine, coarse, first * block_size, (end - first) * block_size);
    }
  }

  Outcomes walk(std::span<const Block> batch, const TimeGrid& grid, Index stride, Index snapshots, Readings& readings) {
    PointSet starts = PointSet::unset(run_.ansatz.dim, std::ssize(batch) * block_size);
    std::vector<std::uint64_t> keys;
    for (const auto& [tally, number] : batch) {
      for (Index i = 0; i < starts.dim(); ++i)
        std::fill_n(starts.row(i) + std::ssize(keys) * block_size, block_size, tally->x[i]);
      keys.push_back(split_key(tally->key, number));
    }
    budget_.spend(static_cast<double>(batch.size()) * cost_of(grid) / static_cast<double>(stride));
    const bool shares = grids_share_paths_ && !is_exact_ && steps_ <= most_shared_steps;
    return Walk(course(), std::move(starts), keys)(grid, stride, parts_, snapshots, shares ? &readings : nullptr);
  }

  Obstacle obstacle_;
  Run run_;
  FieldJets jets_;
  LocalRate rate_;
  TimeMarks marks_;
  Budget& budget_;
  double t_;
  bool comes_from_payoffs_;
  double floor_;  // as in `Legs`
  bool has_field_;
  bool grids_share_paths_;  // so a coarse walk need not read the field again
  bool is_exact_;           // then one shifted grid takes the place of a fine and a coarse one
  Index parts_;
  double step_cost_;
  Index steps_ = 0;
  TimeGrid grid_;
};

}  // namespace heap::HEAP_SIMD::detail
