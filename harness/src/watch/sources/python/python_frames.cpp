#include "watch/sources/python/python_frames.hpp"

#include <cstring>
#include <filesystem>
#include <sstream>
#include <utility>

#include "common/base/utf8.hpp"
#include "common/known/python.hpp"
#include "watch/sources/python/frame_layouts.hpp"

namespace vramledger {
namespace {

template <class Field>
Field field_at(const char* object, int offset) {
  Field value;
  std::memcpy(&value, object + offset, sizeof value);
  return value;
}

const char* pointer_at(const char* object, int offset) {
  return field_at<const char*>(object, offset);
}

// One for each row of `frame_layouts`: with constant offsets a frame takes half the instructions.
template <std::size_t Row>
class frame_reader final : public interpreter {
 public:
  explicit frame_reader(cpython python) : python_(std::move(python)) {}

  void take_fingerprint(std::vector<std::uint64_t>& words) override {
    const char* module_call = code_of_module_calls.load(std::memory_order_relaxed);
    module_ = 0;
    each_frame([&](const char* frame, const char* code, int offset) {
      if (code == module_call && module_ == 0)  // its first local is `self`
        module_ = field_at<std::uint64_t>(frame, layout_.locals) &
                  ~std::uint64_t{object_layout::tag_bits};
      words.push_back(reinterpret_cast<std::uint64_t>(code));
      words.push_back(hash_of_parts(identity_of(code), offset));
    });
  }

  [[nodiscard]] std::uint64_t running_module() const override { return module_; }

  std::span<const named_frame> frames() override {
    latest_ = {};
    each_frame([&](const char* /*frame*/, const char* code, int offset) {
      if (const int line = python_.line_at(code, offset); line > 0) {
        latest_.add(text_of(pointer_at(code, layout_.name)),
                    text_of(pointer_at(code, layout_.file)), line);
      }
    });
    return latest_.frames();
  }

 private:
  struct letters {
    std::string_view bytes;
    std::size_t width = 1;
  };

  [[nodiscard]] const char* innermost_frame() const {
    // On its way out the interpreter frees the frames of threads that are still running.
    const char* thread = python_.is_initialized() != 0 ? python_.state_of_this_thread() : nullptr;
    const char* frame = thread != nullptr ? pointer_at(thread, layout_.current_frame) : nullptr;
    const bool is_indirect = frame != nullptr && layout_.current_in_cframe;
    return is_indirect ? pointer_at(frame, *layout_.current_in_cframe) : frame;
  }

  // Null for a frame that runs no Python code.
  [[nodiscard]] const char* code_of(const char* frame) const {
    if (layout_.owner && field_at<char>(frame, *layout_.owner) >= object_layout::first_hidden_owner)
      return nullptr;
    const char* code = pointer_at(frame, layout_.code);
    code -= reinterpret_cast<std::uintptr_t>(code) & object_layout::tag_bits;
    return code != nullptr && pointer_at(code, object_layout::type) == python_.code_type ? code
                                                                                         : nullptr;
  }

  [[nodiscard]] int offset_in(const char* frame, const char* code) const {
    if (layout_.counts_instructions)
      return field_at<int>(frame, layout_.instruction) * object_layout::instruction_bytes;
    return static_cast<int>(pointer_at(frame, layout_.instruction) - (code + layout_.code_bytes));
  }

  template <class Visit>
  void each_frame(Visit visit) const {
    std::size_t depth = 0;
    for (const char* frame = innermost_frame(); frame != nullptr && depth < limits::stack_depth;
         frame = pointer_at(frame, layout_.previous)) {
      const char* code = code_of(frame);
      if (code == nullptr) continue;
      visit(frame, code, offset_in(frame, code));
      ++depth;
    }
  }

  // Another code object can be given the same address, but hardly with the same parts at the same
  // addresses. A module's can, as it is freed with all its parts as soon as it has run.
  [[nodiscard]] std::size_t identity_of(const char* code) const {
    const auto word = [code](int offset) { return field_at<std::uint64_t>(code, offset); };
    const std::size_t parts =
        hash_of_parts(word(layout_.file), word(layout_.name), word(layout_.line_table),
                      field_at<int>(code, layout_.first_line));
    if ((field_at<unsigned>(code, layout_.flags) & object_layout::is_function) != 0) return parts;
    return parts ^ std::hash<std::string_view>()(letters_of(pointer_at(code, layout_.file)).bytes);
  }

  // An instance of a subclass of str keeps them elsewhere, and reads as empty.
  [[nodiscard]] letters letters_of(const char* text) const {
    using namespace object_layout;
    const auto state = field_at<unsigned>(text, text_state);
    if ((state & is_compact) == 0) return {};
    const std::size_t width = state >> char_bytes_shift & char_bytes_mask;
    const char* first = text + ((state & is_ascii) != 0 ? layout_.ascii_text : layout_.wider_text);
    return {{first, field_at<std::size_t>(text, text_length) * width}, width};
  }

  [[nodiscard]] std::string text_of(const char* object) const {
    const auto [bytes, width] = letters_of(object);
    std::string text;
    for (std::size_t at = 0; at < bytes.size(); at += width) {
      std::uint32_t letter = 0;
      std::memcpy(&letter, &bytes[at], width);
      // Python keeps the bytes of a file name that are no UTF-8 as these.
      if (letter >= 0xdc80 && letter <= 0xdcff) {
        text += static_cast<char>(letter);
      } else {
        append_as_utf8(text, letter);
      }
    }
    return text;
  }

  static constexpr frame_layout layout_ = frame_layouts[Row];
  cpython python_;
  std::uint64_t module_ = 0;
  frame_list latest_;
};

// The hooks keep each text for ever, so its address stands for it.
thread_local const char* announced_frame = nullptr;

class announced_frame_reader final : public interpreter {
 public:
  void take_fingerprint(std::vector<std::uint64_t>& words) override {
    if (announced_frame != nullptr)
      words.push_back(reinterpret_cast<std::uint64_t>(announced_frame));
  }

  std::span<const named_frame> frames() override {
    latest_ = parse_frames(announced_frame);
    return latest_.frames();
  }

 private:
  frame_list latest_;
};

template <std::size_t Row = 0>
std::unique_ptr<interpreter> first_reader_that_fits(const cpython& python) {
  constexpr frame_layout layout = frame_layouts[Row];
  if (python.version == layout.version &&
      field_at<std::int64_t>(python.code_type, object_layout::basic_size) == layout.code_bytes)
    return std::make_unique<frame_reader<Row>>(python);
  if constexpr (Row + 1 < frame_layouts.size()) return first_reader_that_fits<Row + 1>(python);
  return nullptr;
}

}  // namespace

void frame_list::add(std::string function, std::string file, int line) {
  if (own_hooks_code.matches(file, function)) return;
  std::error_code no_folder;
  if (!file.empty() && !file.starts_with('<') && !file.starts_with('/'))
    file = std::filesystem::absolute(file, no_folder).lexically_normal();
  const std::string& kept_function = texts_.emplace_back(std::move(function));
  frames_.push_back({kept_function, texts_.emplace_back(std::move(file)), line});
}

frame_list parse_frames(const char* text) {
  frame_list list;
  if (text == nullptr) return list;
  std::istringstream lines(text);
  for (std::string function, file, line;
       std::getline(lines, function) && std::getline(lines, file) && std::getline(lines, line);)
    list.add(function, file, std::atoi(line.c_str()));
  return list;
}

const char* swap_announced_frame(const char* text) noexcept {
  return std::exchange(announced_frame, text);
}

std::unique_ptr<interpreter> reader_of_announced_frames() {
  return std::make_unique<announced_frame_reader>();
}

std::unique_ptr<interpreter> frame_reader_for(const cpython& python) {
  return first_reader_that_fits(python);
}

}  // namespace vramledger
