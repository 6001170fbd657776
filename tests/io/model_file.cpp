#include <heap/io/model_file.hpp>

#include <fuzz/resealed.hpp>
#include <support/catch.hpp>
#include <support/scratch_folder.hpp>

#include <cstring>

using namespace heap;
using heap::test::mentions;

namespace {

Model small_model() {
  Model model{
      "burgers", 2, {"rate_max"}, {{"horizon", 0.1, 1.0 / 3}}, {.points = 32, .width = 3, .blocks = 1, .time_steps = 7},
      {},        {}};
  detail::Learned& learned = model.learned;
  learned.ansatz = {.dim = 2, .form = detail::NetworkForm{.widths = {3}}, .offset = -0.1};
  learned.base = detail::random_parameters(learned.ansatz, 1);
  learned.weights =
      random_normal<float>({detail::Hypernetwork<float>::weight_count(detail::hypernetwork_sizes(model))}, 2)
          .to_vector();
  return model;
}

detail::Json fields_of(const Model& model) {
  detail::Json fields;
  auto ansatz = detail::StoredAnsatz::of(model.learned.ansatz);
  detail::visit_fields(model, ansatz,
                       [&](const char* name, const auto& field) { fields[name] = detail::encode(field); });
  return fields;
}

/// The file with one value of its header replaced.
std::string edited(const std::string& bytes, const char* pointer, const detail::Json& value) {
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), 8);
  detail::Json header = detail::Json::parse(bytes.substr(8, length));
  header[detail::Json::json_pointer(pointer)] = value;
  std::string out = std::string(8, '\0') + header.dump();
  const std::uint64_t new_length = out.size() - 8;
  std::memcpy(out.data(), &new_length, 8);
  return test::resealed(out + bytes.substr(8 + length));
}

}  // namespace

TEST_CASE("a model survives its file exactly") {
  const test::ScratchFolder folder;
  save_model(small_model(), folder / "model", R"({"horizon": 1})");
  CHECK(fields_of(load_model(folder / "model")) == fields_of(small_model()));
  CHECK(detail::SafetensorsReader(folder / "model").metadata("problem") == R"({"horizon": 1})");
  CHECK(folder.entries() == 1);
}

TEST_CASE("a truncated, foreign, newer or damaged model is refused") {
  const test::ScratchFolder folder;
  save_model(small_model(), folder / "model");
  const std::string good = detail::read_text(folder / "model", 1);
  const auto load = [&](const std::string& bytes) { return load_model(folder.write("bad", bytes)); };
  for (std::size_t size = 9; size < good.size(); size += 53) {
    CHECK_THROWS_WITH(load(good.substr(0, size)), mentions("truncated"));
  }
  CHECK_THROWS_WITH(load(""), mentions("not a safetensors file"));
  CHECK_THROWS_WITH(load(R"({"equation": {"name": "heat"}})"), mentions("not a safetensors file"));
  CHECK_THROWS_WITH(load(good + "x"), mentions("damaged"));
  CHECK_THROWS_WITH(load(test::resealed(good.substr(0, good.size() - 4) + "\xFF\xFF\xFF\xFF")),
                    mentions("weights is not finite"));
  CHECK_THROWS_WITH(load(edited(good, "/__metadata__/format", "pt")), mentions("not a heap model"));
  CHECK_THROWS_WITH(load(edited(good, "/__metadata__/format_version", "4")), mentions("newer heap"));
  CHECK_THROWS_WITH(load(edited(good, "/__metadata__/options.width", "999999")), mentions("weights has"));
  CHECK_THROWS_WITH(load(edited(good, "/__metadata__/ansatz.kind", "9")), mentions("ansatz kind"));
  CHECK_THROWS_WITH(load(edited(good, "/__metadata__/dim", "")), mentions("lacks dim"));
  CHECK_THROWS_WITH(load(edited(good, "/weights/data_offsets/1", 1e12)), mentions("truncated"));
  CHECK_THROWS_WITH(load(edited(good, "/weights/data_offsets/0", 0)), mentions("overlap"));
  CHECK_THROWS_WITH(load(edited(good, "/weights/shape/0", 1e12)), mentions("weights.shape"));
  CHECK_THROWS_WITH(load(edited(good, "/weights/dtype", "F16")), mentions("weights.dtype"));
}

TEST_CASE("a write that fails leaves the old file whole and nothing beside it") {
  const test::ScratchFolder folder;
  const auto path = folder.write("model", "old");
  Model broken = small_model();
  broken.learned.weights[0] = std::nanf("");
  CHECK_THROWS_WITH(save_model(broken, path), mentions("not finite"));
  detail::AtomicFile(path).write("never committed", 15);
  CHECK(detail::read_text(path, 1) == "old");
  CHECK(folder.entries() == 1);
  CHECK_THROWS_WITH(save_model(small_model(), folder / "absent/model"), mentions("cannot be written"));
  CHECK_THROWS_WITH(save_model(small_model(), folder / "."), mentions("cannot be written"));
}
