#include <heap/core/random.hpp>
#include <heap/io/points_file.hpp>
#include <heap/io/qp_file.hpp>

#include <support/catch.hpp>
#include <support/scratch_folder.hpp>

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

TEST_CASE("columns that are named x0, x1 are read by their names") {
  const char* text =
      GENERATE("x1,x0\n-2,1.5\n0.25,300\n", "x2,x1\n-2,1.5\n0.25,300\n", "X_1;X_0\n-2;1,5\n0,25;300\n",
               "x1 x0\n-2 1.5\n0.25 300\n", "x1 (m),x0 [m]\n-2,1.5\n0.25,300\n", "x1 (m) x0 (m)\n-2 1.5\n0.25 300\n",
               "# x1,x0\n-2,1.5\n0.25,300\n", "Basket Q4\nx1,x0\nEUR,EUR\n-2,1.5\n0.25,300\n",
               ",x1,x0\n0,-2,1.5\n1,0.25,300\n", "\tx1\tx0\n0\t-2\t1.5\n1\t0.25\t300\n",
               "time,x0,x1,value,gradient_0,gradient_1\n1,1.5,-2,7,8,9\n1,300,0.25,nan,8,9\n",
               "name,x1,x0,2024\n\"a, \"\"b\"\"; c\",-2,1.5,\nd,0.25,300,1\n", "Grid for x1\n1.5,-2\n300,0.25\n",
               "# x1 is the second\n1.5,-2\n300,0.25\n", "x1,y1\n1.5,-2\n300,0.25\n");
  CAPTURE(text);
  CHECK(parse_points(text, 2) == Points{{1.5, -2}, {300, 0.25}});
  CHECK(parse_points("x1,x2,x3\n100,95.5,1.02e2\n", 3) == Points{{100, 95.5, 102}});
  CHECK(parse_points("time,x0,value\n1,2,3\n", 1) == Points{{2}});
}

TEST_CASE("names that do not fit the problem are refused") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"x0,X0,x1\n1,2,3\n", "line 1 names x0 twice"},
      {"x0,x1,x3\n1,2,3\n", "names x3 but not x2"},
      {"x2,x3,x4\n1,2,3\n", "names x2 but not x1"},
      {"time,x0,value\n1,2,3\n", "names 1 coordinates, but the problem has 3"},
      {"x0,x1,x2,x3\n1,2,3,4\n", "names 4 coordinates"},
      {"x0,x1,x2,value\n1,2,3\n", "line 2 has 3 columns, but the heading on line 1 has 4"},
      {"x0,x1,x2\n1,2,3,4\n", "line 2 has 4 columns"},
      {"name,x2,x1,x0\na,1,2,\n", "line 2, column 4"},
      {"name,x2,x1,x0\na,,,\nb,1,2,3\n", "line 2, column 4"},
      {"x0,x1,x2\nx2,x1,x0\n1,2,3\n", "line 2, column 1"},
  }));
  CHECK_THROWS_WITH(parse_points(text, 3), mentions(cause));
}

TEST_CASE("a separator within quotes does not split a field") {
  const char* text = GENERATE("\"1,5\",\"-2\"\n300,\"0,25\"\n", "\"a; 1\",\"b, 2\"\n1.5,-2\n300,0.25\n",
                              "\"asset 1\" \"asset 2\"\n\"1,5\" -2\n300 \"0,25\"\n");
  CAPTURE(text);
  CHECK(parse_points(text, 2) == Points{{1.5, -2}, {300, 0.25}});
  CHECK(parse_points("\"1,5\"\n", 1) == Points{{1.5}});
  CHECK_THROWS_WITH(parse_points("\"1,500\",2\n", 2), mentions("decimals or thousands"));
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
  CHECK(parse_points("5e-324", 1) == Points{{std::numeric_limits<double>::denorm_min()}});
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
      {"1,0x10\n", "column 2"},
      {"1,2e\n", "column 2"},
      {"1,2-3\n", "column 2"},
      {"1,\"2\n", "column 2"},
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
