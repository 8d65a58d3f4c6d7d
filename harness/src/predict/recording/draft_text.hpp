#pragma once

#include "predict/recording/script_draft.hpp"

// A draft as the JSON of a case file, with one line for each operation so that diffs read well.

namespace vramledger {

// Each key of an object, with the JSON of its value.
using member_list = std::vector<std::pair<std::string, std::string>>;

// A list whose closing bracket is indented by so many levels.
std::string text_of(const draft_ops& ops, int depth);

// "setup", "step", "teardown" and "define", as far as the draft has them, each with its value.
member_list script_keys_of(const script_draft& whole);

std::string json_text(const std::string& text);
// A JSON number if the expression is a plain number, and otherwise a string.
std::string expression_json(const std::string& expression);
// The members on one line, or with a `depth` each on its own.
std::string object_json(const member_list& members, std::optional<int> depth = {});

}  // namespace vramledger
