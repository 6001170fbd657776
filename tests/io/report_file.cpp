#include <heap/io/report_file.hpp>

#include <support/catch.hpp>
#include <support/quick_solve.hpp>
#include <support/sample_solutions.hpp>

using namespace heap;
using heap::test::mentions;

namespace {

/// Whether every tag is closed in order, and is one of those that a report needs.
bool is_plain_markup(const std::string& page) {
  const std::string known =
      " html head meta style title body h1 h2 p ul li div table tr th td pre svg g path rect text ";
  std::vector<std::string> open;
  for (std::size_t at = page.find("<html"); at != std::string::npos; at = page.find('<', at + 1)) {
    const bool closes = page[at + 1] == '/';
    const std::size_t begin = at + (closes ? 2 : 1);
    const std::string name = page.substr(begin, page.find_first_of(" >", begin) - begin);
    if (known.find(' ' + name + ' ') == std::string::npos) return false;
    if (closes && (open.empty() || open.back() != name)) return false;
    if (closes) open.pop_back();
    if (!closes && page[page.find('>', at) - 1] != '/') open.push_back(name);
  }
  return open.empty();
}

}  // namespace

TEST_CASE("users' text stays text in a report") {
  const std::string text = R"(</title></pre><script src="x">a & 'b'</script><!--)";
  const Report report{.violations = {{text, 1, 2}}, .ansatz = text, .warnings = {text}};
  const Solution solution = test::random_solution(test::sample_ansatze()[4], report);
  Model model;
  model.equation = text;
  model.constraints = {text};
  model.coefficients = {{text, 0, 1}};
  model.training.curve = {{0, 0, HUGE_VAL, 0, 0, 0}, {1, 1, 0.5, 1e-3, 2, 0}, {2, 2, 0.1, 1e-3, 1, 0}};
  const PageOptions options{.title = text, .notes = text, .training = model.training};
  for (const std::string& page : {to_html(solution, options), to_html(model, options)}) {
    CHECK(is_plain_markup(page));
    CHECK_THAT(page, mentions("&#60;script src=&#34;x&#34;&#62;a &#38; &#39;b&#39;"));
    CHECK_THAT(page, mentions("best so far"));
    CHECK_THAT(page, !mentions("nan") && !mentions("inf"));
  }
  CHECK_THROWS_WITH(to_html(solution, {.through = {1, 1}}), mentions("through has 2"));
}

TEST_CASE("an axis has a few ticks within its range, whatever it is given") {
  const std::vector<double> numbers = GENERATE(values<std::vector<double>>(
      {{}, {0}, {5, 5}, {-3, 0}, {1e-320, 2e-320}, {-1e299, 1e299}, {100, 100 + 1e-12}, {NAN, HUGE_VAL, 0.3, 7}}));
  detail::html::Axis axis{"", GENERATE(false, true)};
  for (const double value : numbers) axis.include(value);
  axis.open_up();
  CHECK(axis.ticks().size() >= 2);
  for (const double tick : axis.ticks()) CHECK(std::abs(axis.share(tick) - 0.5) < 0.501);
  for (const double value : numbers) CHECK((!axis.can_show(value) || std::abs(axis.share(value) - 0.5) < 0.501));
}

TEST_CASE("a cap binds where the equation's rate exceeds it") {
  // At the start ∂t u = −π² sin πx, which exceeds 5 for x from −0.83 to −0.17.
  const auto problem = Problem{Heat{1}, sine_product(1), {0.01}}.subject_to(rate_at_most(5));
  int calls = 0;
  SolveOptions options = test::quick();
  options.progress = [&](double share) { calls += share >= 0 && share < 1 ? 1 : 0; };
  const Solution solution = solve(problem, options);
  CHECK(calls == solution.report().steps);
  const auto [least, most] = std::ranges::minmax(solution.report().residuals);
  CHECK((least <= solution.report().residual && solution.report().residual <= most));

  const std::vector<double> places{-0.9, -0.7, -0.5, -0.3, -0.1, 0.5};
  detail::PointSet points(1, 6);
  for (Index p = 0; p < 6; ++p) points.set(p, {&places[p], 1});
  std::vector<double> binds;
  detail::Access::data(solution)->inspect(
      [&](const detail::Run& run) { binds = detail::binding_of(run, run.setting->constraints[0]).at(0, points); });
  CHECK(binds == std::vector<double>{0, 1, 1, 1, 0, 0});

  // The slope π cos πx is below 1 for x from −1 to −0.4 and from 0.4 to 1, and the subdomain leaves out the second.
  detail::Access::data(solution)->inspect([&](const detail::Run& run) {
    const Constraint steep = at_least(derivative(0), 1).on(0, {-1, 0});
    binds = detail::binding_of(run, detail::Access::data(steep)).at(0, points);
  });
  CHECK(binds == std::vector<double>{1, 1, 1, 0, 0, 0});

  const std::string page = to_html(solution);
  CHECK(is_plain_markup(page));
  CHECK_THAT(page, mentions("rate_max along x0") && mentions("Relative residual"));
}
