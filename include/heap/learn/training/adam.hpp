#pragma once

#include <heap/tensor/reduce.hpp>

#include <cmath>
#include <limits>

namespace heap::detail {

struct AdamOptions {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double max_norm = std::numeric_limits<double>::infinity();  // a longer gradient is scaled down to this length
};

/// What one step decides for all weights. It lives on the device, so the host need not wait for the gradient's norm.
template <Real T>
struct AdamControl {
  Index steps;    // taken
  Index skipped;  // for a gradient that was not finite
  T norm;         // of the last gradient, before clipping
  T scale;
  T first_correction;
  T second_correction;
  bool skip;
};

template <Real T>
struct AdamDecide {
  AdamControl<T>* control;
  const T* squared_norm;
  AdamOptions options;

  HEAP_HD void operator()(Index /*only*/) const {
    AdamControl<T>& c = *control;
    c.norm = heap::sqrt(*squared_norm);
    c.skip = !std::isfinite(c.norm);
    ++(c.skip ? c.skipped : c.steps);
    if (c.skip) return;
    c.scale = static_cast<T>(c.norm > options.max_norm ? options.max_norm / c.norm : 1);
    c.first_correction = static_cast<T>(1 / (1 - std::pow(options.beta1, static_cast<double>(c.steps))));
    c.second_correction = static_cast<T>(1 / (1 - std::pow(options.beta2, static_cast<double>(c.steps))));
  }
};

template <Real T>
struct AdamUpdate {
  const AdamControl<T>* control;
  T* weights;
  T* gradient;
  T* first_moment;
  T* second_moment;
  T first_gain;  // 1 - beta1
  T second_gain;
  T epsilon;
  T rate;

  template <LaneType V>
  HEAP_INLINE void at(const Coord& position) const {
    const Index i = position[3];
    const V g = V::load(gradient + i) * control->scale;
    V(0).store(gradient + i);
    if (control->skip) return;
    const V first = blend(first_moment + i, g, first_gain) * control->first_correction;
    const V second = blend(second_moment + i, g * g, second_gain) * control->second_correction;
    (V::load(weights + i) - rate * first / (sqrt(second) + epsilon)).store(weights + i);
  }

  /// The moments of a dead unit would decay into subnormal numbers, which a CPU is many times slower on.
  template <LaneType V>
  HEAP_INLINE static V blend(T* moment, const V& sample, T gain) {
    const V old = V::load(moment);
    const V mixed = old + gain * (sample - old);
    const V flushed = select(abs(mixed) < 1e-30, 0, mixed);
    flushed.store(moment);
    return flushed;
  }
};

/// Adam (Kingma and Ba, 2015) over one flat tensor of weights. It owns the gradient, which starts at zero.
template <Real T, Backend B = Cpu>
class Adam {
 public:
  explicit Adam(Index size, const AdamOptions& options = {})
      : options_(options),
        moments_(Shape{2, size}),
        gradient_(Shape{ceil_div(size, row), row}),
        row_squares_(Shape{ceil_div(size, row), 1}),
        squared_norm_(Shape{}),
        control_(1) {
    require(options.beta1 >= 0 && options.beta1 < 1, "Adam: beta1 must be in [0, 1), got ", options.beta1);
    require(options.beta2 >= 0 && options.beta2 < 1, "Adam: beta2 must be in [0, 1), got ", options.beta2);
    require_positive(options.epsilon, "Adam: epsilon");
    require(options.max_norm > 0, "Adam: max_norm must be positive, got ", options.max_norm);
    resume_at(0);
  }

  View<T, B> gradient() { return {gradient_.data(), {moments_.shape()[1]}}; }

  /// Moves the weights and zeroes the gradient. A gradient whose norm is not finite changes neither weights nor
  /// moments.
  void step(const View<T, B>& weights, double rate) {
    require(weights.shape() == gradient().shape(), "Adam: the weights have the shape ", weights.shape(), ", expected ",
            gradient().shape());
    require(weights.is_contiguous(), "Adam: the weights are not contiguous");
    require(std::isfinite(rate) && rate >= 0, "Adam: the learning rate must be finite and not negative, got ", rate);
    sum_into(row_squares_.view(), square(gradient_));
    sum_into(squared_norm_.view(), row_squares_);
    B::for_each(1, AdamDecide<T>{control_.data(), squared_norm_.data(), options_});
    B::template for_each_element<T>(
        weights.shape().extents(),
        AdamUpdate<T>{control_.data(), weights.data(), gradient_.data(), moments_[0].data(), moments_[1].data(),
                      static_cast<T>(1 - options_.beta1), static_cast<T>(1 - options_.beta2),
                      static_cast<T>(options_.epsilon), static_cast<T>(rate)});
  }

  /// Waits for the device.
  AdamControl<T> progress() const { return control_.download()[0]; }

  /// [2, size]. With the count of steps, this is all that a checkpoint needs.
  View<T, B> moments() { return moments_.view(); }

  void resume_at(Index steps) {
    require(steps >= 0, "Adam: the count of steps must not be negative, got ", steps);
    AdamControl<T> control{};
    control.steps = steps;
    control_.upload({&control, 1});
  }

 private:
  /// The norm is summed by rows, which spreads it over the threads and keeps a `float` sum of millions accurate.
  static constexpr Index row = 2048;

  AdamOptions options_;
  Tensor<T, B> moments_;
  Tensor<T, B> gradient_;
  Tensor<T, B> row_squares_;
  Tensor<T, B> squared_norm_;
  Buffer<AdamControl<T>, B> control_;
};

}  // namespace heap::detail
