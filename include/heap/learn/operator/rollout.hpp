#pragma once

#include <heap/evolve/integrals/batch_multipliers.hpp>
#include <heap/evolve/stepping/rk4.hpp>
#include <heap/evolve/stepping/trajectory.hpp>
#include <heap/learn/operator/operator.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace heap::detail {

inline double relaxation_for(int time_steps) { return std::max(AssemblySettings{}.relaxation, 1.0 / time_steps); }

inline AssemblySettings assembly_settings(const OperatorOptions& options, int time_steps, bool shared_points = false,
                                          Index first_member = 0) {
  AssemblySettings settings{.points = options.points,
                            .relaxation = relaxation_for(time_steps),
                            .shared_points = shared_points,
                            .first_member = first_member};
  if (options.box > 0) settings.box = options.box;
  return settings;
}

/// Settings that assemble in groups. A CPU takes few members at a time, so that their factors and iterates stay in its
/// caches and their memory serves the next group. If there are enough groups, each thread has its own and waits for no
/// other. A GPU takes all members at once, and so does an integral constraint.
template <Backend B>
AssemblySettings grouped_settings(const Model& model, std::span<const Problem> like, int time_steps, bool shared_points,
                                  Index first_member) {
  const OperatorOptions& options = model.options;
  AssemblySettings settings = assembly_settings(options, time_steps, shared_points, first_member);
  if (!std::same_as<B, Cpu> || setting_of(like[0]).has_integral()) return settings;
  constexpr Index cached_numbers = 1 << 17;
  const FactorBlock last = model.learned.ansatz.blocks().back();
  const Index numbers = Index{options.points} * (last.delta_row + 4 * options.iterations * options.columns);
  const Index batch = std::ssize(like);
  const Index threads = available_threads();
  const auto divisor_from = [&](Index least) {
    Index group = std::min(least, batch);
    while (batch % group != 0) ++group;
    return group;
  };
  const Index cached = ceil_div(cached_numbers, numbers + 1);
  const Index own = divisor_from(std::min(cached, ceil_div(batch, threads)));
  const bool enough = batch / own % threads == 0 || batch / own >= 4 * threads;
  settings.group = enough ? own : divisor_from(threads * cached);
  settings.workers = enough ? threads : 1;
  return settings;
}

/// Carries a batch of problems from 0 to their horizons in lock step, by equal RK4 steps on a learned operator.
template <Backend B>
class Rollout {
 public:
  /// Serves batches of the size and form of `like`. With `shared_points`, no answer depends on its place in the batch.
  Rollout(const Model& model, const Hypernetwork<float, B>& network, std::span<const Problem> like, int steps,
          bool shared_points, Index first_member = 0)
      : steps_(steps),
        assembler_(model.learned.ansatz, like, grouped_settings<B>(model, like, steps, shared_points, first_member)),
        heap_(model, network, assembler_),
        theta_(Shape{std::ssize(like), assembler_.qp().parameters()}),
        lengths_(Shape{std::ssize(like), 1}),
        rk4_(theta_.shape()),
        history_(Shape{2, steps_ + 1, theta_.shape()[0], theta_.shape()[1]}) {}

  /// Sets the problems and their θ(0).
  void start(std::span<const Problem> members, std::span<const std::vector<double>> thetas) {
    const Index rows = assembler_.member_rows();
    assembler_.set_members(members);
    heap_.set_members(members);
    integrals_ = BatchMultipliers<float, B>(assembler_);
    // A recorded step holds the sizes of the scratch, and the addresses of the last run's multipliers.
    if (!integrals_.empty() || assembler_.member_rows() != rows) replay_ = {};
    horizons_.clear();
    std::vector<float> flat;
    for (const Problem& member : members) horizons_.push_back(setting_of(member).horizon);
    for (const std::vector<double>& theta : thetas) flat.insert(flat.end(), theta.begin(), theta.end());
    theta_.view().upload(flat);
    lengths_.view().upload(std::vector<float>(horizons_.begin(), horizons_.end()));
    lengths_ *= progress(1);
  }

  /// The time loop. It neither allocates nor waits for the device, unless between steps for an integral constraint.
  void run(std::uint64_t seed) {
    const double share = progress(1);
    const bool assembles = heap_.reads_qp() || !integrals_.empty();
    history_[0][0].assign(theta_);
    for (Index step = 0; step < steps_; ++step) {
      const double now = progress(step);
      if (assembles) assembler_.draw(split_key(seed, step), now, share);
      integrals_.begin_step(theta_);
      heap_.set_progress({&now, 1});
      replay_([&] {
        rk4_.step(theta_.view(), lengths_, [&](ConstView<float, B> theta, double stage, const View<float, B>& out) {
          if (integrals_.empty()) return heap_(assembler_, theta, stage * share, out);
          const SampledQp<float, B>& qp = assembler_.assemble(theta, stage * share);
          integrals_.keep(theta, stage == 0, out, [&] { heap_(qp, theta, stage * share, out); });
        });
      });
      history_[0][step + 1].assign(theta_);
      history_[1][step].assign(rk4_.first_slope());
    }
  }

  /// Each member's θ(t), on the host. One that diverged holds numbers that are not finite.
  std::vector<Trajectory> trajectories() const {
    const std::vector<float> all = history_.to_vector();
    const View<const float> history(all.data(), history_.shape());
    std::vector<Trajectory> paths(horizons_.size());
    for (Index m = 0; m < std::ssize(paths); ++m) {
      for (Index step = 0; step <= steps_; ++step) {
        paths[m].times.push_back(horizons_[m] * progress(step));
        const auto append = [&](auto& rows, const float* row) { rows.emplace_back(row, row + theta_.shape()[1]); };
        append(paths[m].states, history[0][step][m].data());
        if (step < steps_) append(paths[m].slopes, history[1][step][m].data());
      }
    }
    return paths;
  }

  std::vector<Trajectory> operator()(std::span<const Problem> members, std::span<const std::vector<double>> thetas,
                                     std::uint64_t seed) {
    start(members, thetas);
    run(seed);
    return trajectories();
  }

 private:
  double progress(Index step) const { return static_cast<double>(step) / static_cast<double>(steps_); }

  Index steps_;
  Assembler<float, B> assembler_;
  BatchMultipliers<float, B> integrals_;
  HeapOperator<float, B> heap_;
  Tensor<float, B> theta_;
  Tensor<float, B> lengths_;
  Rk4<float, B> rk4_;
  Tensor<float, B> history_;  // the states, then the slopes
  std::vector<double> horizons_;
  typename B::Replay replay_;
};

/// The number of leading states of `path` that are finite and not absurdly far from its first.
inline Index sound_states(const Trajectory& path) {
  const auto largest = [](const std::vector<double>& theta) {
    return maximum(abs(View<const double>(theta.data(), {std::ssize(theta)})));
  };
  const double limit = 1e3 * (1 + largest(path.states[0]));
  const auto is_sound = [&](const std::vector<double>& theta) { return largest(theta) < limit; };
  return std::find_if_not(path.states.begin(), path.states.end(), is_sound) - path.states.begin();
}

}  // namespace heap::detail
