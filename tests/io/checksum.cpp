#include <heap/io/safetensors.hpp>

#include <fuzz/resealed.hpp>
#include <support/catch.hpp>
#include <support/scratch_folder.hpp>

using namespace heap;
using heap::test::mentions;

namespace {

std::string small_safetensors(const test::ScratchFolder& folder) {
  const std::vector<double> doubles{10.449, -1, 0};
  const std::vector<float> floats{0.5, 2, 3};
  detail::SafetensorsWriter writer;
  writer.metadata = {{"about", R"({"crc32":"12345678"})"}, {"price", "10.449"}};
  writer.add("doubles", doubles);
  writer.add("floats", floats);
  writer.write(folder / "small");
  return detail::read_text(folder / "small", 1);
}

}  // namespace

TEST_CASE("the checksum is zlib's CRC-32, however the bytes are divided") {
  const std::string_view text = "The quick brown fox jumps over the lazy dog";
  for (std::size_t cut = 0; cut <= text.size(); ++cut) {
    detail::Crc32 checksum;
    checksum.add(std::as_bytes(std::span(text).first(cut)));
    checksum.add(std::as_bytes(std::span(text).subspan(cut)));
    CHECK(checksum.digits() == "414fa339");
  }
}

TEST_CASE("no flipped bit passes for a checked file") {
  const test::ScratchFolder folder;
  const std::string good = small_safetensors(folder);
  detail::SafetensorsReader reader(folder / "small");
  CHECK(reader.has_checksum());
  CHECK(reader.metadata("about") == R"({"crc32":"12345678"})");
  CHECK(reader.read<double>("doubles") == std::vector<double>{10.449, -1, 0});

  const std::size_t name = good.find("\"crc32\":") + 1;
  for (std::size_t bit = 0; bit < 8 * good.size(); ++bit) {
    const std::size_t byte = bit / 8;
    std::string bad = good;
    bad[byte] = static_cast<char>(bad[byte] ^ (1 << bit % 8));
    CAPTURE(byte, bit);
    try {
      const detail::SafetensorsReader opened(folder.write("bad", bad));
      CHECK(!opened.has_checksum());
      CHECK((byte >= name && byte < name + 5));
    } catch (const InputError& error) {
      if (byte > name + 8) CHECK_THAT(error.what(), mentions("checksum does not match"));
    }
  }
}

TEST_CASE("a changed file opens only with a checksum that fits it") {
  const test::ScratchFolder folder;
  std::string changed = small_safetensors(folder);
  changed.replace(changed.find("10.449"), 6, "-6.306");
  CHECK_THROWS_WITH(detail::SafetensorsReader(folder.write("changed", changed)), mentions("checksum"));
  CHECK(detail::SafetensorsReader(folder.write("changed", test::resealed(changed))).metadata("price") == "-6.306");

  const std::string spaced = R"({"__metadata__": {"crc32": "12345678"}})";
  const std::string length = static_cast<char>(spaced.size()) + std::string(7, '\0');
  CHECK_THROWS_WITH(detail::SafetensorsReader(folder.write("spaced", length + spaced)), mentions("rewritten"));
}

TEST_CASE("a file from before checksums opens without one") {
  const auto stored = std::filesystem::path(__FILE__).parent_path() / "stored";
  detail::SafetensorsReader reader(stored / "solution_v1.safetensors");
  CHECK(!reader.has_checksum());
  CHECK(reader.read<double>("times").at(0) == 0);
}
