#include <heap/io/model_file.hpp>
#include <heap/io/solution_file.hpp>

#include <support/catch.hpp>
#include <support/quick_solve.hpp>

#include <array>
#include <string>

namespace {

/// The files there were written by released versions. They are never regenerated.
std::filesystem::path stored(const std::string& name) {
  return std::filesystem::path(__FILE__).parent_path() / "stored" / name;
}

/// What the writer of a solution gave at two points, which lie on opposite sides of each branch of the own ansatz.
struct StoredAnswers {
  const char* kind;
  struct {
    double value;
    std::array<double, 3> gradient;
    double rate;
  } early;
  struct {
    double value;
    double last_slope;
    double rate;
  } late;
};

constexpr StoredAnswers stored_answers[]{
    {"scaled",
     {0.273674458806, {0.04444976752292, -0.4761856025451, 0.1331380749284}, -0.5467381808863},
     {0.5489200570269, 0.06223749617005, 0.1705308016892}},
    {"scaled_lognormal",
     {0.6244724354394, {0.03633703028229, -0.4332926579854, 0.1678243633077}, -3.840490989877},
     {0.6471909975351, 0.08896396544183, 0.5185008271096}},
    {"projected",
     {-0.3363248109943, {0.1303078321837, -0.3224125659706, -0.09605236689344}, -2.928754006979},
     {-0.3286454916913, -0.2106691970186, -0.5942256617828}},
    {"periodic",
     {0.5646937297916, {1.021911508507, 0, -1.720942792722}, 8.124166871325},
     {1.645992832647, 0.4181861062786, -1.732951192389}},
    {"pooled",
     {-0.1352532485483, {-0.1120166209988, 0.105245714496, 0.05612852143169}, -1.532865570494},
     {-0.06175058500691, -0.001440650198039, 1.300183496983}},
    {"separable",
     {10.94015844262, {-15.03182258883, 0, 53.26266419948}, -145.5995475755},
     {1.879042396374, -4.785559241592, -11.91419594927}},
    {"guided_bare",
     {0.433010313672, {0.0441540292938, -0.3403310550002, 0.1621589559425}, -3.34622780938},
     {0.5375076240164, 0.0838144733475, 0.4766091228553}},
    {"radial",
     {3.650648370007, {0.3625140767956, 0.8458661791896, 0.3625140767956}, -21.75621883003},
     {1.228459351474, 0.1510773840753, 1.131625919391}},
    {"radial_with_coordinates",
     {0.1365625176747, {0.06030314933995, -0.1587674786642, -0.6804229015762}, -1.486207798445},
     {1.021905609922, -0.5565078401292, 1.993840699038}},
    {"own",
     {-0.5222221543371, {-0.8172014301701, -0.01817820590496, -0.7957296107346}, -0.4005684908713},
     {2.36551057737, -0.5359841856585, 6.3391460715}},
    {"own_lognormal",
     {-0.5222221543371, {-0.8172014301701, -0.01817820590496, -0.7957296107346}, -0.4005684908713},
     {2.36551057737, -0.5359841856585, 6.3391460715}},
};

}  // namespace

TEST_CASE("a model of format version 1 opens, and still solves its family") {
  const heap::Model model = heap::load_model(stored("model_v1.safetensors"));
  CHECK(model.training.steps == 2000);
  const auto problem = heap::Problem{heap::Burgers{3}, heap::logistic(0.25), {0.2}}.subject_to(heap::rate_at_most(1));
  CHECK(heap::test::error_in_region(problem, solve(problem, model), heap::logistic(0.05)) < 1e-3);
}

TEST_CASE("a checkpoint of format version 2 opens, resumes and solves") {
  const heap::Model checkpoint = heap::load_model(stored("checkpoint_v2.safetensors"));
  REQUIRE(checkpoint.is_checkpoint());
  CHECK(checkpoint.training.steps == 63);
  const heap::Family family({{"initial.k", 0.8, 1.3}}, [](heap::Parameters p) {
    return heap::Problem{heap::Burgers{2}, heap::logistic(0.2 * p[0]), {0.2}};
  });
  const heap::Model model = train(family, {.steps = 70, .form = {.time_steps = 2}, .batch = 2, .resume = &checkpoint});
  CHECK((model.training.steps == 70 && !model.is_checkpoint()));
  const heap::Problem problem{heap::Burgers{2}, heap::logistic(0.25), {0.2}};
  for (const heap::Model* either : {&checkpoint, &model}) {
    CHECK(heap::test::error_in_region(problem, solve(problem, *either), heap::logistic(0.05)) < 5e-3);
  }
}

TEST_CASE("a solution of format version 1 opens, and gives what its writer gave") {
  // The right to exchange two assets, for which Margrabe's formula gives 9.986.
  const heap::Solution solution = heap::load_solution(stored("solution_v1.safetensors"));
  const std::vector<double> spots{100, 95};
  CHECK(std::abs(solution.value(spots) - 9.975038035847515) < 1e-9);
  CHECK(std::abs(solution.value(spots, 0.2) - 7.606976558443011) < 1e-9);
  CHECK(std::abs(solution.gradient(spots)[1] + 0.5409749354348073) < 1e-9);
  CHECK(std::abs(solution.rate(spots) - 6.390021561664127) < 1e-5);
  CHECK(solution.report().steps == 23);
  CHECK((!solution.warning_at(spots) && solution.warning_at(std::vector{200.0, 95.0})));
}

TEST_CASE("a stored solution of each kind of ansatz gives what its writer gave") {
  // Their parameters are random, so that every entry counts. The own ansatz uses every operation.
  const std::vector<double> x{0.7, 1.2, 0.9};
  const std::vector<double> y{1.3, 0.6, 1.1};
  for (const StoredAnswers& wanted : stored_answers) {
    CAPTURE(wanted.kind);
    const heap::Solution u = heap::load_solution(stored(std::string("solution_v1_") + wanted.kind + ".safetensors"));
    CHECK(std::abs(u.value(x, 0.1) - wanted.early.value) < 1e-9);
    for (int i = 0; i < 3; ++i) CHECK(std::abs(u.gradient(x, 0.1)[i] - wanted.early.gradient[i]) < 1e-9);
    CHECK(std::abs(u.rate(x, 0.1) - wanted.early.rate) < 1e-5);
    CHECK(std::abs(u.value(y, 0.6) - wanted.late.value) < 1e-9);
    CHECK(std::abs(u.gradient(y, 0.6)[2] - wanted.late.last_slope) < 1e-9);
    CHECK(std::abs(u.rate(y, 0.6) - wanted.late.rate) < 1e-5);
  }
}

TEST_CASE("finished models of format version 2 solve as their writer did") {
  // With zero weights the values would differ by 1e-3.
  const auto [name, value, slope] = GENERATE(table<std::string, double, double>({
      {"model_v2.safetensors", 0.5287996756, 0.08228316739},
      {"model_v2_own.safetensors", 0.5295650238, 0.08311088621},
  }));
  const heap::Model model = heap::load_model(stored(name));
  CHECK((model.training.steps == 20 && !model.is_checkpoint()));
  const heap::Solution u = solve(heap::Problem{heap::Burgers{3}, heap::logistic(0.25), {0.2}}, model);
  const std::vector<double> x{0.3, -0.5, 0.4};
  CHECK(std::abs(u.value(x) - value) < 1e-5);
  CHECK(std::abs(u.gradient(x)[0] - slope) < 1e-5);
}
