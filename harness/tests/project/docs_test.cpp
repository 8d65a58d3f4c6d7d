#include <set>

#include "common/support/text.hpp"
#include "script/language/script_reader.hpp"
#include "support/model_run.hpp"

namespace vramledger::test {
namespace {

using manual_page = sandbox;

TEST_F(manual_page, on_scripts_has_examples_that_run) {
  for (const char* page : {"docs/first-case.md", "docs/language.md"}) {
    expect_exit(0, "rm -rf cases baselines");
    follow_manual(contents_of(source_folder / page));
  }
}

TEST_F(manual_page, on_ci_has_examples_that_run) {
  expect_exit(0, "cmake --install " + (program_folder / "..").string() + " --prefix local");
  variables_["PATH"] = path("local/bin").string() + ":" + variables_["PATH"];
  follow_manual(contents_of(source_folder / "docs/first-ci.md"));
}

TEST_F(manual_page, has_no_link_that_leads_nowhere) {
  write("check.sh", R"(for page in README.md docs/*.md; do
    for link in $(grep -oE '\]\([^) &]+\)' $page | tr -d '])('); do
      file=${link%#*}; target=$(dirname $page)/${file:-$(basename $page)}
      [ -e $target ] || echo $page $link
      [ $file = $link ] 2>/dev/null || grep '^#' $target | tr 'A-Z ' 'a-z-' | tr -dc 'a-z#\n-' | grep -q "#-${link#*#}$" || echo $page $link
    done
  done)");
  EXPECT_EQ(shell("here=$PWD; cd $SOURCE && bash $here/check.sh").all, "");
}

class case_schema : public sandbox {
 protected:
  const json schema_ = json::parse(contents_of(source_folder / "docs/case.schema.json"));

  static std::set<std::string> keys_in(const json& object) {
    std::set<std::string> keys;
    for (const auto& item : object.items()) keys.insert(item.key());
    return keys;
  }
};

TEST_F(case_schema, has_the_parsers_keys_and_so_has_the_manual) {
  const std::string manual = contents_of(source_folder / "docs/language.md");
  EXPECT_EQ(keys_in(schema_["properties"]),
            std::set<std::string>(case_keys().begin(), case_keys().end()));
  for (const std::string_view key : case_keys())
    EXPECT_THAT(manual, HasSubstr("`" + std::string(key) + "`"));
  std::set<std::string> verbs;
  for (const auto& [verb, keys] : operation_keys()) {
    std::set<std::string> expected(keys.begin(), keys.end());
    expected.insert({"op", "if"});
    EXPECT_EQ(keys_in(schema_["definitions"][std::string(verb)]["properties"]), expected) << verb;
    EXPECT_THAT(manual, HasSubstr("`" + std::string(verb) + "`"));
    verbs.emplace(verb);
  }
  EXPECT_EQ(
      schema_["definitions"]["operation"]["properties"]["op"]["enum"].get<std::set<std::string>>(),
      verbs);
}

// Each value of a file in turn is removed, given another type, or given an unknown neighbour.
std::vector<json> mutations_of(const json& whole) {
  std::vector<json> mutations;
  std::set<std::string> places;
  const json leaves = whole.flatten();
  for (const auto& leaf : leaves.items()) {
    for (json::json_pointer place(leaf.key()); !place.empty(); place = place.parent_pointer())
      places.insert(place.to_string());
  }
  for (const std::string& place : places) {
    const json::json_pointer pointer(place);
    mutations.push_back(whole.patch({{{"op", "remove"}, {"path", place}}}));
    for (const json& value : {json(), json::array({json::array()}), json(1.5)})
      mutations.emplace_back(whole)[pointer] = value;
    if (whole[pointer].is_object()) mutations.emplace_back(whole)[pointer]["no such"] = json();
  }
  return mutations;
}

// Whether the parser takes the file's form. Names and values are beyond a schema.
std::optional<bool> has_valid_form(const json& text) {
  try {
    const case_file file({"case.json", text.dump()});
    for (const param_values& variant : file.variants({}))
      static_cast<void>(file.instantiate(variant));
    return true;
  } catch (const input_error& error) {
    if (testing::Value(error.what(), testing::ContainsRegex(
                                         "undefined (name|shape)|\\.with|\"with\" is missing")))
      return std::nullopt;
    return false;
  }
}

TEST_F(case_schema, agrees_with_the_parser_on_the_suite_and_on_broken_files) {
  if (shell("/usr/bin/python3 -c 'import jsonschema'").code != 0)
    GTEST_SKIP() << "there is no python3-jsonschema";
  std::vector<json> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_folder / "cases")) {
    if (entry.is_regular_file()) files.push_back(json::parse(contents_of(entry)));
  }
  for (const char* name : {"cases/language.json", "program.json"}) {
    const json whole =
        json::parse(contents_of(source_folder / "harness/tests/fixtures/version-1" / name));
    files.push_back(whole);
    for (json& mutation : mutations_of(whole)) files.push_back(std::move(mutation));
  }
  const json recorded = json::parse(R"({"params": {"n": 8}, "pool_allowance": "15%",
    "fits": {"param": "n", "memory": "80GB", "margin": "1%", "card": "h200"},
    "recorded": {"command": ["a"], "cwd": ".", "env": {"A": "1"}, "no_step": true, "timeout": 9, "template": ["a:b"],
                 "param": {"n": "1..8"}, "sizes": {"n": [1, 8]}, "context": 1, "outline": true,
                 "limits": {"pooled peak": 1}, "checksum": "0"},
    "setup": [{"op": "overhead", "bytes": 1}, {"op": "range", "name": "r", "scoped": true, "do": [
      {"op": "alloc", "name": "a", "bytes": 1, "kind": "pooled", "another": true, "approximate": "1%", "source": "a.c:1"},
      {"op": "free", "name": "a", "which": "all"}]}]})");
  for (json& mutation : mutations_of(recorded)) files.push_back(std::move(mutation));
  write("files.json", json(files).dump());
  const outcome checked = shell(
      "/usr/bin/python3 $SOURCE/harness/tests/support/check_schema.py "
      "$SOURCE/docs/case.schema.json files.json");
  ASSERT_EQ(checked.code, 0) << checked.err;
  const json valid = json::parse(checked.out);
  std::map<bool, int> compared;
  for (std::size_t index = 0; index < files.size(); ++index) {
    const std::optional<bool> expected = has_valid_form(files[index]);
    if (!expected) continue;
    ++compared[*expected];
    EXPECT_EQ(valid[index], *expected) << complaint_about(files[index].dump()) << "\n"
                                       << files[index];
  }
  EXPECT_GT(compared[true], 100);
  EXPECT_GT(compared[false], 300);
}

}  // namespace
}  // namespace vramledger::test
