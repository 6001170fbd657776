// What the three gradients cost and give, on Burgers' equation.
//   cost DIM                      the CPU time of a rollout and of each gradient, for a batch of 16 and 4 time steps
//   memory DIM TIME_STEPS POINTS  the peak memory of `train` for one step through time, at the paper's other sizes
//   error DIM SECONDS             the error against the exact front after training for equal CPU times
#include <heap/heap.hpp>
#include <heap/learn/train_impl.hpp>

#include <sys/resource.h>

#include <cmath>
#include <cstdio>
#include <ctime>
#include <exception>
#include <string>
#include <vector>

namespace {

using namespace heap;
using namespace heap::detail;

Problem front(int dim) { return {Burgers{dim, 1, 1}, logistic(0.2), {.horizon = 0.05}}; }

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

/// Over at least half a second, after a first call that allocates.
double cpu_milliseconds(const auto& work) {
  work();
  const double start = cpu_seconds();
  int calls = 0;
  for (; cpu_seconds() - start < 0.5; ++calls) work();
  return 1e3 * (cpu_seconds() - start) / calls;
}

void print_costs(const char* name, int dim, const OperatorOptions& form) {
  constexpr int batch = 16;
  const Problem member = front(dim).subject_to(rate_at_most(0.1));
  Model model = scope_of({{}, [&](Parameters) { return member; }});
  model.options = form;
  model.options.points = 256;
  model.options.time_steps = 4;
  model.learned.ansatz = {.dim = dim};
  model.learned.base = random_parameters(model.learned.ansatz, 1);
  const Hypernetwork<float> network = fresh_network<Cpu>(model, 1);
  const std::vector members(batch, member);
  const std::vector starts(batch, model.learned.base);
  Tensor<float> gradient(network.weights().shape());

  Rollout<Cpu> rollout(model, network, members, model.options.time_steps, false);
  const double unit = cpu_milliseconds([&] { rollout(members, starts, 1); });
  std::printf("%-16s rollout %7.1f ms", name, unit);
  States states;
  for (int m = 0; m < batch; ++m) states.add(member, model.learned.base, 0);
  LocalGradient<float, Cpu> local(model, network, members, {});
  std::printf("  local %.2f", cpu_milliseconds([&] { local.accumulate(states, 1, 0, gradient); }) / unit);
  for (const Gradient scheme : {Gradient::through_time, Gradient::continuous}) {
    PathGradient<float, Cpu> path(model, network, members, {}, scheme);
    std::printf("  %s %.1f", scheme == Gradient::continuous ? "continuous" : "through_time",
                cpu_milliseconds([&] { path.accumulate(members, starts, 1, 0, gradient); }) / unit);
  }
  std::printf(" rollouts\n");
}

void print_errors(int dim, double seconds) {
  const Family family({{"shift", 0.1, 0.3}}, [&](Parameters p) {
    return Problem{Burgers{dim}, logistic(p[0]), {.horizon = 0.2}};
  });
  const auto print_error = [&](const char* name, Gradient scheme) {
    const Model model =
        train(family, {.minutes = seconds / 60, .form = {.time_steps = 4}, .gradient = scheme, .clock = cpu_seconds});
    Random random{1};
    double miss = 0;
    double size = 0;
    std::vector<double> x(dim);
    for (const double shift : {0.12, 0.2, 0.28}) {
      const Solution solution = solve(family({shift}), model);
      for (int point = 0; point < 200; ++point) {
        for (double& coordinate : x) coordinate = random.uniform(-1, 1);
        const double exact = logistic(shift - 0.2)(x);
        miss += square(solution.value(x) - exact);
        size += square(exact);
      }
    }
    std::printf("%-12s %6d steps  loss %.1e, from %.1e  error %.1e\n", name, model.training.steps, model.training.loss,
                model.training.untrained_loss, std::sqrt(miss / size));
  };
  print_error("local", Gradient::local);
  print_error("through_time", Gradient::through_time);
  print_error("continuous", Gradient::continuous);
}

void print_memory(int dim, int time_steps, int points) {
  TrainOptions options = paper_preset(dim);
  options.steps = 1;
  options.form.time_steps = time_steps;
  options.form.points = points;
  options.gradient = Gradient::through_time;
  options.random_start.emplace();
  const Model model = train(Family({}, [&](Parameters) { return front(dim).subject_to(rate_at_most(0.1)); }), options);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%zu parameters, %zu weights, gradient norm %.3g, peak resident memory %.2f GB\n",
              model.learned.base.size(), model.learned.weights.size(), model.training.curve.back().gradient_norm,
              static_cast<double>(usage.ru_maxrss) * 1024 / 1e9);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 4 && words[0] == "memory") {
    print_memory(std::stoi(words[1]), std::stoi(words[2]), std::stoi(words[3]));
    return 0;
  }
  if (words.size() == 3 && words[0] == "error") {
    print_errors(std::stoi(words[1]), std::stod(words[2]));
    return 0;
  }
  require(words.size() == 2 && words[0] == "cost",
          "usage: heap_bench_gradients cost DIM | memory DIM TIME_STEPS POINTS | error DIM SECONDS");
  const int dim = std::stoi(words[1]);
  print_costs("preconditioned", dim, {.width = 256});
  print_costs("paper's form", dim, {.iterations = 3, .columns = 20, .preconditioned = false, .box = 1, .width = 256});
  print_costs("CSO", dim, {.width = 256, .kind = OperatorKind::cso});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
