#include <heap/io/points_file.hpp>
#include <heap/io/report/markup.hpp>
#include <heap/io/training_log.hpp>

#include <locale>

#include <support/catch.hpp>
#include <support/scratch_folder.hpp>

using namespace heap;

namespace {

/// While it lasts, the global locale writes 12000.5 as 12.000,5.
class GermanNumbers {
 public:
  GermanNumbers() = default;
  GermanNumbers(const GermanNumbers&) = delete;
  GermanNumbers& operator=(const GermanNumbers&) = delete;
  ~GermanNumbers() { std::locale::global(usual_); }

 private:
  struct Marks : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };

  std::locale usual_ = std::locale::global(std::locale(std::locale::classic(), new Marks));
};

}  // namespace

TEST_CASE("nothing that is written or read follows the global locale") {
  const test::ScratchFolder folder;
  const GermanNumbers german;
  std::ostringstream plain_stream;
  plain_stream << 12000.5;
  REQUIRE(plain_stream.str() == "12.000,5");

  CHECK(detail::concat(12000, ' ', 0.5) == "12000 0.5");
  CHECK(detail::html::number(1234.5, 6) == "1234.5");
  CHECK(parse_points("1.500,12000.25\n", 2) == std::vector<std::vector<double>>{{1.5, 12000.25}});

  TrainingRecord record;
  record.curve.push_back({12000, 1500.5, 0.25, 0.001, 2.5, 1000});
  save_training_log(record, folder / "log.csv");
  CHECK(detail::read_text(folder / "log.csv", 1) ==
        "step,seconds,loss,learning_rate,gradient_norm,skipped\n12000,1500.5,0.25,0.001,2.5,1000\n");
}
