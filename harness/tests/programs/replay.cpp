// Plays a trace to the watcher through the stand-in. Besides the lines of call_shapes.hpp:
//   push NAME / pop      an NVTX range
//   hold CARD BYTES      moves NVML's figure
//   begin CALL... / end  a call whose end comes later, as on another thread
//   fatal / detach       CUPTI gives up, or is finalised
//   _exit / abort / hang

#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <deque>
#include <fstream>
#include <sstream>
#include <vector>

#include "stand_in/call_shapes.hpp"
#include "stand_in/stand_in.hpp"

namespace {

std::uint64_t next_word(std::istream& line) {
  std::string word;
  if (!(line >> word)) throw std::invalid_argument("a line of the trace is too short");
  return std::stoull(word, nullptr, 0);
}

CUcontext next_context(std::istream& line) {
  return reinterpret_cast<CUcontext>(next_word(line));  // NOLINT(performance-no-int-to-ptr)
}

void play(std::istream& trace);

void play_call(const stand_in::call_shape& shape, std::istream& line, std::istream* meanwhile) {
  const auto result = static_cast<CUresult>(next_word(line));
  CUcontext context = next_context(line);
  std::vector<std::uint64_t> params;
  std::deque<std::vector<std::uint64_t>> targets;
  for (const char letter : shape.letters) {
    std::vector<std::uint64_t>& target =
        targets.emplace_back(letter == 's' ? shape.struct_words : 1);
    for (std::uint64_t& word : target) word = next_word(line);
    params.push_back(letter == 'v' ? target[0] : reinterpret_cast<std::uint64_t>(target.data()));
  }
  stand_in::traced(shape.id, context, params.data(), [&] {
    if (meanwhile != nullptr) play(*meanwhile);
    return result;
  });
}

void play(std::istream& trace) {
  for (std::string text; std::getline(trace, text) && text != "end";) {
    std::istringstream line(text);
    std::string verb;
    if (!(line >> verb) || verb.starts_with('#')) continue;
    if (verb == "push") {
      nvtxRangePushA(text.substr(verb.size() + 1).c_str());
    } else if (verb == "pop") {
      nvtxRangePop();
    } else if (verb == "hold") {
      const auto card = static_cast<int>(next_word(line));
      stand_in::hold(card, static_cast<std::int64_t>(next_word(line)));
    } else if (verb == "fatal") {
      stand_in::announce(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, nullptr);
    } else if (verb == "detach") {
      stand_in::detach_subscriber();
    } else if (verb == "_exit") {
      _exit(0);
    } else if (verb == "abort") {
      std::abort();
    } else if (verb == "hang") {
      pause();
    } else if (stand_in::resource_events().contains(verb)) {
      CUcontext context = next_context(line);
      stand_in::announce_resource(stand_in::resource_events().at(verb), context, next_word(line));
    } else {
      const bool ends_later = verb == "begin" && line >> verb;
      play_call(stand_in::call_shapes().at(verb), line, ends_later ? &trace : nullptr);
    }
  }
}

}  // namespace

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): a bad trace should abort
  std::ifstream trace(count > 1 ? words[1] : "");
  if (!trace || cuInit(0) != CUDA_SUCCESS) return 1;
  play(trace);
}
