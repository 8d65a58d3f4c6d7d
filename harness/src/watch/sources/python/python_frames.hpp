#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "watch/core/intake.hpp"
#include "watch/sources/python/cpython.hpp"

namespace vramledger {

// Frames that own their texts.
class frame_list {
 public:
  // It leaves out our own hooks, and makes the path whole while its folder is still the current
  // one.
  void add(std::string function, std::string file, int line);
  [[nodiscard]] std::span<const named_frame> frames() const { return frames_; }

 private:
  std::list<std::string> texts_;  // which never move
  std::vector<named_frame> frames_;
};

// A function, a file and a line number on three lines for each frame. Null gives none.
frame_list parse_frames(const char* text);

// Reads the calling thread's frames, which no other thread changes, without the interpreter's lock.
// Null for an interpreter whose layout we do not know.
std::unique_ptr<interpreter> frame_reader_for(const cpython& python);

// For such an interpreter. It knows of one frame on each thread, which the hooks announce.
std::unique_ptr<interpreter> reader_of_announced_frames();
const char* swap_announced_frame(const char* text) noexcept;

// The code object that runs whenever one of a model's modules is called. Null if there is none.
inline std::atomic<const char*> code_of_module_calls{nullptr};

}  // namespace vramledger
