#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/data/measurement.hpp"
#include "common/known/python.hpp"
#include "ledger/catalog/stack_table.hpp"
#include "ledger/frames/tail_calls.hpp"
#include "measure/summary/initializer_lists.hpp"
#include "measure/summary/source_files.hpp"
#include "measure/summary/wrappers.hpp"

namespace vramledger {

// Finds the line to blame in each call stack of a process: the innermost frame that is the user's
// own code and not an allocation wrapper.
class stack_namer {
 public:
  // With no `frames` it names libraries, and no lines. `wrappers` are the user's globs.
  stack_namer(const stack_table& stacks, frame_reader* frames,
              std::vector<std::string> wrappers = {})
      : stacks_(stacks), frames_(frames), named_wrappers_(std::move(wrappers)) {
    if (frames != nullptr) tail_calls_.emplace(*frames, stacks);
  }

  struct stack_use {
    stack_id stack = no_stack;
    gauge measure = gauge::allocated;
    block_usage usage;
  };

  // Wrappers can be recognised only from all stacks together, so call this before naming any.
  void learn(const std::vector<stack_use>& uses);
  void learn_if_new(stack_id stack, gauge measure);
  // Gives a group its site, name and place. A label that the program gave it stays its name.
  void name_group(stack_id stack, block_group& group);
  // This also works for a stack that `learn` was not given, such as that of a failed allocation.
  call_site site_of(stack_id stack, gauge measure = gauge::allocated);
  // Innermost first, without the wrappers that the user has named.
  std::vector<stack_line> users_frames_of(stack_id stack);
  // These two take the stack's own `site`. The first gives the frames of the user and of installed
  // packages, outermost first. The second gives the innermost line of a package that `site` called.
  std::vector<stack_line> path_to(stack_id stack, const call_site& site);
  std::optional<call_site> line_in_library(stack_id stack, const call_site& site);

 private:
  struct users_frame {
    std::size_t depth = 0;  // an index into `call_site::stack`
    std::string module_path;
    std::string via;                    // the library that this frame called
    std::optional<initializer> member;  // the constructor's initializer, if it can be identified
  };

  struct parsed_stack {
    call_site site;  // with no line chosen yet
    std::vector<users_frame> users_frames;
    std::vector<code_line> users_lines;  // the same frames, for `wrapper_finder`
    // Frames of installed Python packages. They count as the user's if no other frame does.
    std::vector<users_frame> installed_frames;
    std::vector<code_line> installed_lines;
    bool is_in_backward_pass = false;
    std::string innermost_library;  // among those that allocate for their callers
    std::string first_unnamed;      // "solver+0x4a10", in a module that is the user's
    std::string unnamed_module;
  };

  void identify_initializers(const std::vector<stack_use>& uses);
  void assign_initializers(const std::map<stack_id, std::int64_t>& sizes_by_stack,
                           std::size_t frames_from_outside);
  parsed_stack& read(stack_id stack);
  void read_frame(const stack_frame& frame, parsed_stack& into, std::string& via);
  void read_named_frame(const stack_frame& frame, parsed_stack& into, std::string& via);
  void add_users_frame(parsed_stack& into, users_frame frame, code_line line) const;
  [[nodiscard]] bool is_named_wrapper(const std::string& function) const;

  const stack_table& stacks_;
  frame_reader* frames_;
  std::optional<tail_call_finder> tail_calls_;
  std::vector<std::string> named_wrappers_;
  std::map<stack_id, parsed_stack> read_;
  std::map<text_id, python_file_kind> python_file_kinds_;  // by file
  std::map<gauge, wrapper_finder> wrappers_;
  std::set<std::pair<stack_id, gauge>> learned_;
  source_files sources_;
};

// "exchange_halo (halo.cu:41)", with any library that it called, and its caller.
std::string place_of(const call_site& site);

}  // namespace vramledger
