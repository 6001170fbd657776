#pragma once

#include <heap/evolve/prepare.hpp>
#include <heap/learn/scope.hpp>
#include <heap/learn/trainer.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace heap {
namespace detail {

/// A model without weights: one ansatz that suits the family's centre, ends and a few other members, fitted to the
/// centre.
template <Backend B>
Model untrained_model(const InstanceFamily<B>& family, const TrainOptions& options) {
  Model model = scope_of(family);
  model.options = options.form;
  std::vector<Instance<B>> members{family.centre()};
  if (!family.ranges.empty()) {
    Random random{options.seed};
    for (const double end : {0.0, 1.0}) {
      members.push_back(family.at(std::vector<double>(family.ranges.size(), end)));
      members.push_back(family.draw(random));
    }
  }
  SolveOptions settings{.ansatz = options.ansatz, .seed = options.seed};
  if (options.ansatz.widths.empty()) settings.ansatz.widths = {16, 16};
  Start start = prepare<B>(members, settings);
  // A narrow network makes the operator several times cheaper, but suits only a function of few features.
  const bool separable = start.ansatz.kind == AnsatzKind::separable;
  if (options.ansatz.widths.empty() && !separable && (start.ansatz.features() > 8 || start.fit.error > 0.01)) {
    settings.ansatz.widths = AnsatzOptions{}.widths;
    start = prepare<B>(members, settings);
  }
  if (model.options.points == 0) {
    const Index points = start.ansatz.parameters() / (separable ? 1 : 4);
    model.options.points = static_cast<int>(padded(std::clamp<Index>(points, 128, 1024)));
  }
  model.learned.ansatz = std::move(start.ansatz);
  model.learned.base = std::move(start.fit.theta);
  model.learned.fit_error = start.fit.error;
  return model;
}

template <Backend B>
Model train_family(const InstanceFamily<B>& family, const TrainOptions& options) {
  const Stopwatch clock;
  validate(options);
  if (options.resume == nullptr) return Trainer<B>(family, untrained_model(family, options), options, clock).run();
  scope_of(family);  // checks that the members agree in form
  require_same_form(*options.resume, *family.centre().setting, "the model to resume");
  return Trainer<B>(family, *options.resume, options, clock).run();
}

#if defined(HEAP_PRECOMPILED)
extern template Model train_family(const InstanceFamily<Cpu>&, const TrainOptions&);
#endif

}  // namespace detail

/// Trains a HEAP operator for a family of problems; `solve(problem, model)` then serves any member. Throws `InputError`
/// for bad input, and `RunError` if no operator was found whose solutions stay finite.
template <Backend B = Cpu, Equation E>
Model train(const Family<E>& family, const TrainOptions& options = {}) {
  const auto member = [&](const std::vector<double>& parameters) { return detail::instance_of<B>(family(parameters)); };
  return detail::train_family<B>({family.ranges(), member}, options);
}

}  // namespace heap
