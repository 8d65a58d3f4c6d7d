#pragma once

#include <optional>
#include <string>
#include <vector>

namespace vramledger {

// The text of a JSON object, edited one member at a time. The rest stays as its author wrote it,
// with the comments. The text must be valid, so parse it first.
class json_object_text {
 public:
  explicit json_object_text(std::string text) : text_(std::move(text)) {}

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::optional<std::string> value_of(const std::string& key) const;
  [[nodiscard]] bool has_comment_in(const std::string& key) const;

  // A new key comes last. A value that already means the same keeps its layout.
  void set(const std::string& key, const std::string& value);
  void erase(const std::string& key);

 private:
  struct member {
    std::string key;
    std::size_t start = 0;
    std::size_t value_start = 0;
    std::size_t value_end = 0;
    std::size_t separator = 0;  // the comma or brace that follows
    bool has_comment = false;
  };

  [[nodiscard]] member member_at(std::size_t start) const;
  [[nodiscard]] std::vector<member> members() const;
  [[nodiscard]] std::optional<member> find(const std::string& key) const;

  std::string text_;
};

// A text that is equal for all layouts of one value.
std::string canonical_json(const std::string& value);

}  // namespace vramledger
