// Recording again into a file that people have worked on.
#include "predict/recording/array_names.hpp"
#include "support/traced_program.hpp"

namespace vramledger::test {
namespace {

class recorded_again : public sandbox {
 protected:
  // A field that is added moves the lines of those below it.
  std::string record(const std::vector<std::string>& fields,
                     const writing_options& options = {}) const {
    const test_program code = [&](traced_gpu& gpu, const param_values& size) {
      std::vector<std::uint64_t> blocks;
      blocks.reserve(fields.size());
      for (const std::string& field : fields) {
        gpu.next_line = 10 + static_cast<int>(blocks.size());
        blocks.push_back(gpu.alloc(field, 8 * size.at("n")));
      }
      gpu.free(blocks);
    };
    write("case.json", case_document::load(path("case.json"), false)
                           .with(recording_of(code, {{"n", "8..64"}}), options));
    return read("case.json");
  }

  static std::vector<std::string> lines_only_in(const std::string& text, const std::string& other) {
    std::vector<std::string> lines = split(text, '\n');
    std::erase_if(lines, [&](const std::string& line) {
      return other.find(line + "\n") != std::string::npos;
    });
    return lines;
  }
};

TEST_F(recorded_again, a_new_field_changes_only_its_own_lines_and_the_checksum) {
  const std::string before = record({"u", "v", "w"});
  const std::string after = record({"u", "salt", "v", "w"});
  EXPECT_THAT(
      lines_only_in(after, before),
      testing::ElementsAre(
          HasSubstr("checksum"),
          R"(    {"op": "alloc", "name": "salt", "bytes": "8 * n", "source": "code.cpp:11"},)",
          R"(    {"op": "free", "name": "salt"},)"));
  EXPECT_THAT(lines_only_in(before, after), testing::ElementsAre(HasSubstr("checksum")));
  EXPECT_THAT(record({"u", "salt", "v", "w"}, {.renumbers = true}),
              HasSubstr(R"("name": "w", "bytes": "8 * n", "source": "code.cpp:13")"));
}

TEST_F(recorded_again, the_users_keys_comments_and_line_ends_stay) {
  std::string text = replaced(record({"u"}), "{\"n\": 64}",
                              "{\"n\": 20000 /* \"production\" } */, \"half\": \"n / 2\"}");
  text = replaced(
      text, "\"version\": 1,",
      "\"version\": 1, // ours, \"setup\": [\n  \"budget\": \"80GB\",\n  \"counted\": \"8 * n\",");
  text = "\xef\xbb\xbf// A note\r\n" +
         join(split(replaced(text, "\"command\"", "// the short deck\n    \"command\""), '\n'),
              "\r\n");
  write("case.json", text);
  EXPECT_EQ(record({"u"}), text);
  const std::string after = record({"salt", "u"});
  EXPECT_THAT(lines_only_in(text, after),
              testing::ElementsAre(HasSubstr("checksum"), HasSubstr("free")));
  EXPECT_EQ(std::ranges::count(after, '\r'), std::ranges::count(after, '\n'));
}

TEST_F(recorded_again, a_formatter_makes_no_edit_and_a_comment_in_the_script_does) {
  const std::string text = record({"u"});
  write("case.json", json::parse(text).dump(4));
  EXPECT_EQ(json::parse(record({"u"})), json::parse(text));
  for (const auto& [from, to] :
       std::map<std::string, std::string>{{"8 * n", "4 * n"},
                                          {"\"setup\": [", "\"setup\": [ // mine"},
                                          {"\"setup\"", "\"step\": [], \"setup\""}}) {
    write("case.json", replaced(text, from, to));
    EXPECT_THAT([&] { record({"u"}); },
                testing::ThrowsMessage<input_error>(HasSubstr("would be lost")))
        << to;
  }
}

TEST(json_object_text, stays_valid_whichever_member_goes) {
  for (const std::string text :
       {R"({"a": 1, "b": {"c": "}"}, "d": [2]})",
        "{ // first\n  \"a\": 1, // one\n  \"b\": 2 /* two */,\n  \"d\": 3 // three\n}"}) {
    for (const char* key : {"a", "b", "d"}) {
      json expected = json::parse(text, nullptr, true, true);
      json_object_text edited(text);
      expected.erase(key);
      edited.erase(key);
      expected["new"] = true;
      edited.set("new", "true");
      EXPECT_EQ(canonical_json(edited.text()), expected.dump()) << edited.text();
      EXPECT_EQ(std::ranges::count(edited.text(), '/'), std::ranges::count(text, '/'));
    }
  }
}

TEST(array_names, come_from_the_line_in_each_language) {
  const std::map<std::string, std::string> names{
      {"CHECK(cudaMalloc((void**)&state->u, n * sizeof(double)));", "u"},
      {"cudaMalloc(&(grid.rho[level]), bytes);", "rho"},
      {"for (int i = 0; i < m; ++i) cudaMalloc(&species[i], bytes);", "species"},
      {"double* flux = device_new<double>(n);", "flux"},
      {"d->x[k] = allocate(n);", "x"},
      {"clover::Buffer1D<double> minima(context, BLOCK);", "minima"},
      {"thrust::device_vector<float> keys(n);", "keys"},
      {"domain->nodelist.resize(8 * n);", "nodelist"},
      {"density0(ctx, xrange, yrange)", "density0"},
      {"allocate(state%temp(nx, ny))", "temp"},
      {"!$acc enter data create(work)", "work"},
      {"#pragma omp target enter data map(alloc: halo[0:n])", "halo"},
      {"self.cache: Tensor = torch.zeros(n, device=\"cuda\")", "cache"},
      {"q, k, v = self.attention(x).split(3)", "q"},
      {"loss.backward()", "loss.backward"},
      {"return F.layer_norm(x, eps=1e-5)", "F.layer_norm"},
      {"}", "solve"}};
  for (const auto& [line, name] : names)
    EXPECT_EQ(array_name_of({.where = {.own = {"hydro::solve<double>"}, .text = line}}), name)
        << line;
  EXPECT_EQ(array_name_of({.label = "view #1", .where = {.text = "u = make();"}}), "view _1");
}

}  // namespace
}  // namespace vramledger::test
