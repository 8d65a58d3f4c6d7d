#pragma once

#include <filesystem>

#include "common/support/json_edit.hpp"
#include "predict/recording/recorder.hpp"
#include "script/language/case_file.hpp"

namespace vramledger {

struct writing_options {
  std::string name;        // empty keeps the file's
  bool renumbers = false;  // if false, an array that has only moved keeps its line number
};

// The file that a recording goes into. The recording owns the script and "recorded", and a checksum
// tells whether someone has edited the script since. All other keys and comments are the user's.
class case_document {
 public:
  // For a file that does not exist yet, or is to be replaced whole.
  explicit case_document(std::filesystem::path file = "case.json") : file_(std::move(file)) {}
  // Throws input_error if a recording would lose what someone has written, unless `may_lose_edits`.
  static case_document load(const std::filesystem::path& file, bool may_lose_edits);

  // The file's new text.
  [[nodiscard]] std::string with(recording made, const writing_options& options) const;
  // The case as it is now, if it has been recorded and can be read.
  [[nodiscard]] const std::optional<case_spec>& earlier() const { return earlier_; }

 private:
  void keep_earlier_lines(script_draft& script) const;
  void add_overhead(recording& made) const;
  void set_first_values(json_object_text& root, const recording& made) const;
  [[nodiscard]] std::string recorded_key(const recording& made, const std::string& checksum) const;

  std::filesystem::path file_;
  json_object_text text_{"{\n  \"version\": 1\n}\n"};
  std::optional<case_spec> earlier_;
  bool has_users_counted_ = false;
  bool has_crlf_ = false;
};

}  // namespace vramledger
