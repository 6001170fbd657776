#include <heap/core/random.hpp>
#include <heap/io/points_file.hpp>
#include <heap/io/qp_file.hpp>

#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

using namespace heap;
using heap::test::mentions;
using Points = std::vector<std::vector<double>>;

TEST_CASE("points read the same however they were saved") {
  const char* text =
      GENERATE("1.5,-2\n3e2,0.25\n", "1.5,-2\r\n3e2,0.25", "1.5,-2\r3e2,0.25\r",
               "\xEF\xBB\xBF"
               "1.5,-2\n300,.25\n",
               "x1,x2\n1.5,-2\n3E+02,0.25\n", "\n\n1.5, -2 \n,\n \t\n+300,0.25,,\n\n",
               "asset 1\tasset 2\n1.5\t-2\n300\t0.25\n", "a, in EUR;b\n1.5;-2\n300;0.25\n",
               "sep=;\nBasket;;\nx1;x2\n(EUR);[m]\n1,5;\u22122\n300;0,250\n", "1,5\t-2\n300\t0,25\n",
               "1.5,\t-2\n300,\t0.25\n", "# x y\n  1.5   -2\n300 0.25\n", "\"σ\",\"τ\"\n\"1.5\",\"-2\"\n300,0.25\n");
  CAPTURE(text);
  CHECK(parse_points(text, 2) == Points{{1.5, -2}, {300, 0.25}});
}

TEST_CASE("random doubles survive a point file bit for bit") {
  detail::Random random{1};
  Points points(200);
  std::ostringstream text;
  text.precision(17);
  for (auto& point : points) {
    point = {random.normal() * std::pow(10, random.uniform(-200, 200))};
    text << point[0] << '\n';
  }
  CHECK(parse_points(text.str(), 1) == points);
}

TEST_CASE("a doubtful point file names the line and the cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"", "no points"},
      {"x,y\n", "no points"},
      {"1,2\n\n3\n", "line 3 has 1 numbers"},
      {"0,1.5,2\n", "index column"},
      {"1,2\r\n3,4x\r\n", "line 2, column 2"},
      {"1,500;2\n", "decimals or thousands"},
      {"1,5;2\n3;2.5\n", "line 1 has a comma in a number and line 2"},
      {"1.200,5;2\n", "thousands separators"},
      {"x1,x2\nO.5,O.7\n1,2\n", "line 2, column 1"},
      {"1;2\n1,5\n", "one separator"},
      {",2\n", "line 1, column 1"},
      {"nan,NaN\n1,2\n", "line 1, column 1"},
      {"#N/A,2\n1,2\n", "line 1, column 1"},
      {"O.5,2\n1,2\n", "line 1, column 1"},
      {"(1),(2)\n1,2\n", "line 1, column 1"},
      {"1,1e999\n", "finite"},
      {"1,+-2\n", "column 2"},
      {"x,y\n1,2\nx,y\n", "headings belong at the top"},
      {"0,1\n0.5,0.25\n", "column numbers"},
      {"0,1\n100,95.5\n", "column numbers"},
      {std::string("\xFF\xFE"
                   "1\0,\0"
                   "2\0",
                   8),
       "UTF-8"},
  }));
  CHECK_THROWS_WITH(parse_points(text, 2), mentions(cause));
  CHECK(parse_points("0,1\n1,0\n", 2).size() == 2);
}

TEST_CASE("a file that cannot be read is named") {
  const test::ScratchFolder folder;
  CHECK_THROWS_WITH(read_points(folder / "absent.csv", 1), mentions("absent.csv: cannot be read"));
  CHECK_THROWS_WITH(read_qp(folder / "."), mentions("a folder"));
  CHECK_THROWS_WITH(read_points(folder.write("bad.csv", "1\n?"), 1), mentions("bad.csv: line 2"));
  CHECK_THROWS_WITH(detail::read_text(folder.write("big", std::string((1 << 20) + 1, ' ')), 1), mentions("1 MiB"));
}

TEST_CASE("a QP file fills every field") {
  const SparseQp qp = parse_qp(R"({"name": "any", "n": 2, "m": 1.0, "Q": {"i": [1], "j": [1], "v": [2]}, "c": [3, 4],
    "constant": 5, "A": {"i": [0], "j": [1], "v": [6]}, "b": [7], "equalities": 1, "lower": [null, 0], "upper": [8, null]})");
  const double infinity = std::numeric_limits<double>::infinity();
  CHECK((qp.q.size() == 1 && qp.q[0].row == 1 && qp.q[0].value == 2));
  CHECK((qp.a.size() == 1 && qp.a[0].row == 0 && qp.a[0].column == 1 && qp.a[0].value == 6));
  CHECK(Points{qp.c, qp.b, qp.lower, qp.upper} == Points{{3, 4}, {7}, {-infinity, 0}, {8, infinity}});
  CHECK((qp.constant == 5 && qp.equalities == 1));
}

TEST_CASE("a bad QP file names the key") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {R"({"n": 1, "m": 0, "c": [1)", "line 1"},
      {R"([1])", "must be an object"},
      {R"({"n": 1, "m": 0})", "the key c is missing"},
      {R"({"n": 1, "m": 1, "c": [1], "b": [1]})", "the key A is missing"},
      {R"({"n": 1, "m": 0, "c": [1], "P": 0})", "unknown key \"P\"; the valid keys are n, m, Q"},
      {R"({"n": 1, "m": 0, "c": [1], "c": [2]})", "\"c\" appears twice"},
      {R"({"n": 1.5, "m": 0, "c": [1]})", "n must be a whole number"},
      {R"({"n": 99999999, "m": 0, "c": [1]})", "c has 1 entries"},
      {R"({"n": 1, "m": 0, "c": [null]})", "c[0] must be a number"},
      {R"({"n": 1, "m": 0, "c": [1e999]})", "overflow"},
      {R"({"n": 1, "m": 0, "c": [1], "Q": {"i": [1], "j": [0], "v": [1]}})",
       "Q.i[0] must be a whole number from 0 to 0"},
      {R"({"n": 1, "m": 0, "c": [1], "Q": {"i": [0], "j": [], "v": [1]}})", "equally long"},
      {std::string(100'000, '['), "nested"},
  }));
  CHECK_THROWS_WITH(parse_qp(text), mentions(cause));
}
