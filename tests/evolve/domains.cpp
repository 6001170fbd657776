// Where subdomains, walls, periods and samplers meet.
#include <heap/design/structure.hpp>
#include <heap/pde/constraints/stencils.hpp>

#include <support/catch.hpp>
#include <support/quick_solve.hpp>

#include <numbers>

namespace domain_test {

namespace hd = heap::detail;
using heap::Point;
using heap::test::mentions;

double nothing(Point /*x*/) { return 0; }

hd::Stencils stencils_of(const heap::Problem& problem) {
  return {hd::setting_of(problem).constraints, hd::setting_of(problem)};
}

TEST_CASE("a boundary value is probed on its faces, and nothing is read beyond the walls") {
  bool strayed = false;
  const auto g = [&](Point x) {
    return (strayed |= std::abs(x[0] - 0.5) > 0.5 || std::abs(x[1] - 0.5) > 0.5) ? 1.0 : 0.0;
  };
  const auto right = [](Point x) { return x[0] == 1 ? std::sin(std::numbers::pi * x[1]) : 0.0; };
  const auto problem = heap::Problem{heap::Heat{3}, g, {0.1, {0, 1}}}
                           .subject_to(heap::dirichlet(right).on_faces(0))
                           .subject_to(heap::neumann(0));
  const hd::Setting* setting = &hd::setting_of(problem);
  CHECK(hd::Structure({&setting, 1}).axes() == std::vector{0, 1});
  CHECK(!strayed);
}

TEST_CASE("a subdomain keeps its width in a large box and on a sampler's way") {
  const auto bound = heap::at_most(1).on(0, {2, 4});
  const auto box =
      heap::Problem{heap::Heat{2}, nothing, {0.1, {0, 10}}}.subject_to(bound).subject_to(heap::dirichlet(0));
  CHECK(stencils_of(box).anchors[0][0].span == 2);
  const auto travelling = heap::Problem{heap::Burgers{1}, nothing, {1}}.subject_to(bound).sampled_by(
      [](double t, heap::Draws& random, std::span<double> x) { x[0] = random.normal(5 * t, 0.3); });
  CHECK(stencils_of(travelling).anchors[0][0].span == 2);
  CHECK_THROWS_WITH(stencils_of(heap::Problem{heap::Heat{2}, nothing, {0.1}}.subject_to(bound)),
                    mentions("its cell [-1, 1]"));
}

TEST_CASE("a difference stays exact on a line at low prices") {
  const heap::Problem line{heap::BlackScholes{1}, nothing, {1, {1, 200}}};
  const hd::Stencils stencils = stencils_of(line.subject_to(heap::at_least(heap::derivative(0, 0), 0)));
  const hd::Sampler<double> sampler = hd::setting_of(line).sampler(0);
  heap::Tensor<double> second_difference(heap::Shape{512});
  for (std::size_t s = 0; s < stencils.slabs.size(); ++s) {
    hd::PointSet points = hd::sample(sampler, 1, 512);
    hd::Stencils::move(points, stencils.slabs[s], sampler, 1);
    second_difference += points.coordinates[0] * stencils.coefficients[s];
  }
  CHECK(maximum(abs(second_difference)) < 1e-8);
}

TEST_CASE("a level need not exist outside its subdomain, but an integral must exist") {
  const heap::Problem front{heap::Burgers{1}, heap::logistic(0), {0.05}};
  const auto floor = heap::at_least([](Point x) { return std::log(x[0]) - 1; }).on(0, {0.5, 1});
  CHECK(solve(front.subject_to(floor), heap::test::quick()).report().violations[0].largest == 0);
  CHECK_THROWS_WITH(solve(front.subject_to(heap::conserved(heap::integral())), heap::test::quick()),
                    mentions("does not decay"));
}

}  // namespace domain_test
