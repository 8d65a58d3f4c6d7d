#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "common/support/files.hpp"

namespace vramledger::test {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

inline const std::filesystem::path source_folder = VRAMLEDGER_SOURCE_FOLDER;
inline const std::filesystem::path program_folder = VRAMLEDGER_PROGRAM_FOLDER;

struct outcome {
  int code = 0;
  std::string out;
  std::string err;
  std::string all;  // both streams
};

std::string contents_of(const std::filesystem::path& file);
std::string replaced(std::string text, const std::string& from, const std::string& to);
// "FILE:LINE" of the marked line in one of the test programs.
std::string leaking_line_of(const std::string& file);

// The last command that a report advises; empty if there is none.
std::string advised_in(const std::string& report);

// A test with a folder of its own, in which it runs commands as a user would. Our programs are on
// its PATH.
class sandbox : public testing::Test {
 protected:
  sandbox();

  void write(const std::string& file, const std::string& text) const;
  [[nodiscard]] std::string read(const std::string& file) const { return contents_of(path(file)); }
  [[nodiscard]] json read_json(const std::string& file) const { return json::parse(read(file)); }
  [[nodiscard]] std::filesystem::path path(const std::string& file = ".") const {
    return folder_.path() / file;
  }
  // Every file below a folder, with its text.
  [[nodiscard]] std::map<std::string, std::string> snapshot(const std::string& folder) const;

  // Runs a line of bash.
  outcome shell(const std::string& line) const;
  // Runs it, and fails the test unless it exits with `code`. Returns what it printed.
  std::string expect_exit(int code, const std::string& line) const;
  // The first entry of result.json.
  [[nodiscard]] json result() const { return read_json("result.json").at("cases").at(0); }

  // Runs the examples in the text of one of the manual's pages.
  void follow_manual(const std::string& page) const;

  // Later commands find this in place of the driver, NVML and CUPTI.
  void use_stand_in();
  void use_real_gpu() { variables_.erase("CUDA_VISIBLE_DEVICES"); }
  // Writes cases/heat.json, with its free or without.
  void write_heat(bool leaks = false) const;

  std::map<std::string, std::string> variables_;

 private:
  temporary_folder folder_;
};

// Goes before a command. Root reads and writes anywhere until it gives those rights up.
std::string without_roots_rights();

// The entry's first finding of a check, or null.
json finding_of(const json& entry, const std::string& check, const std::string& gauge = "");
// A range's figures for a gauge; null if it has none.
json range_of(const json& entry, const std::string& path, const std::string& gauge = "allocated");

}  // namespace vramledger::test
