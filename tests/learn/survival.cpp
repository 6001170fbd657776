#include <support/catch.hpp>
#include <support/front_family.hpp>

#include <algorithm>
#include <barrier>
#include <cmath>
#include <future>
#include <vector>

using namespace heap;
using test::brief_training;
using test::fronts;

namespace {

Model stopped_at(int step, TrainOptions options) {
  options.stop = [&step] { return step-- == 0; };
  return train(fronts(), options);
}

/// A team of threads.
class Meeting {
 public:
  explicit Meeting(int size) : barrier_(size), shares_(size) {}

  Team member(int rank) {
    const auto sum = [this, rank](auto numbers) {
      shares_[rank].assign(numbers.begin(), numbers.end());
      barrier_.arrive_and_wait();
      std::fill(numbers.begin(), numbers.end(), 0);
      for (const std::vector<double>& share : shares_) {
        for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] += share.at(i);
      }
      barrier_.arrive_and_wait();
    };
    return {rank, static_cast<int>(shares_.size()), sum, sum};
  }

 private:
  std::barrier<> barrier_;
  std::vector<std::vector<double>> shares_;
};

double weight_distance(const Model& a, const Model& b) {
  double squares = 0;
  for (std::size_t i = 0; i < a.learned.weights.size(); ++i)
    squares += square(a.learned.weights[i] - b.learned.weights[i]);
  return std::sqrt(squares);
}

}  // namespace

TEST_CASE("a run that is stopped anywhere and resumed ends with the bits of an unbroken one") {
  TrainOptions options = brief_training(40);
  options.validations = 5;
  options.dropout = 0.1;
  const int variant = GENERATE(0, 1, 2);
  if (variant == 1) options.form = {.points = 32, .width = 8, .kind = OperatorKind::cso};
  if (variant == 2) options.random_start = RandomStart{};
  const Model unbroken = train(fronts(), options);

  detail::Random random{static_cast<std::uint64_t>(variant)};
  Model model = stopped_at(0, options);
  int legs = 0;
  for (; model.is_checkpoint(); ++legs) {
    options.resume = &model;
    model = stopped_at(1 + static_cast<int>(random.below(12)), options);
  }
  CHECK(legs > 3);
  CHECK(model.training.steps == 40);
  CHECK(model.learned.weights == unbroken.learned.weights);
  CHECK(model.options.time_steps == unbroken.options.time_steps);
  CHECK(model.training.loss < model.training.untrained_loss);
  REQUIRE(model.training.curve.size() == 6);
  for (std::size_t i = 0; i < 6; ++i) CHECK(model.training.curve[i].loss == unbroken.training.curve[i].loss);
}

TEST_CASE("checkpoints come at the interval of the clock, solve, and keep to the budget of the whole run") {
  double now = 0;
  TrainOptions options = brief_training(0);
  options.minutes = 0.5;
  options.clock = [&] { return now; };
  options.stop = [&] { return ++now < 0; };  // a second for each step
  options.checkpoint_seconds = 10;
  std::vector<Model> saved;
  options.checkpoint = [&](const Model& model) { saved.push_back(model); };
  const int steps = train(fronts(), options).training.steps;
  CHECK(steps == 29);
  REQUIRE(saved.size() == 3);
  CHECK(saved[2].training.steps == 20);
  CHECK(solve(test::front(0.2), saved[2]).value(std::vector(3, 0.0)) == Approx(0.5).margin(0.03));

  const Model last = saved[2];
  options.resume = &last;
  CHECK(train(fronts(), options).training.steps == steps - 1);  // asking whether to stop took one more second
  const Family taller(fronts().ranges(), [](Parameters p) { return test::front(p[0] + 1, p[1]); });
  CHECK_THROWS_WITH(train(taller, options), test::mentions("an initial condition"));
  options.batch = 3;
  CHECK_THROWS_WITH(train(fronts(), options), test::mentions("batch 4, not 3"));
  options.seed = 5;
  CHECK_THROWS_WITH(train(fronts(), options), test::mentions("seed 0, not seed 5"));
}

TEST_CASE("training recovers from a learning rate that makes the loss infinite") {
  TrainOptions options = brief_training(200);
  options.learning_rate = 1000;
  options.validations = 40;
  const TrainingRecord record = train(fronts(), options).training;
  const auto is_infinite = [](const TrainingPoint& point) { return std::isinf(point.loss); };
  CHECK(std::any_of(record.curve.begin(), record.curve.end(), is_infinite));
  CHECK(!is_infinite(record.curve.back()));
  CHECK(record.loss <= record.untrained_loss);
}

TEST_CASE("a team trains as one process does on the same batch") {
  TrainOptions options = brief_training(12);
  options.batch = 5;  // in unequal shares
  options.dropout = 0.2;
  options.form.time_steps = 0;
  const Model start = stopped_at(0, options);
  const Model alone = train(fronts(), options);

  Meeting meeting(2);
  const auto work = [&](int rank) {
    TrainOptions own = options;
    own.team = meeting.member(rank);
    return train(fronts(), own);
  };
  std::future<Model> second = std::async(std::launch::async, work, 1);
  const Model first = work(0);
  CHECK(second.get().learned.weights == first.learned.weights);
  CHECK(weight_distance(first, alone) < 1e-3 * weight_distance(start, alone));
  CHECK(first.training.loss == Approx(alone.training.loss).epsilon(1e-3));

  options.team = {.rank = 0, .size = 2};
  CHECK_THROWS_WITH(train(fronts(), options), test::mentions("sum_floats"));
}
