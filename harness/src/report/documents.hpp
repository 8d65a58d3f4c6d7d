#pragma once

#include "report/wording.hpp"

// Renders results in the formats that other tools read.

namespace vramledger {

std::string render_junit(std::span<const case_result> results, const update_command& command);
std::string render_markdown(std::span<const case_result> results, const update_command& command);
std::string render_html(std::span<const case_result> results, const update_command& command);
// Binary. Its gzip header has the signature as a comment.
std::string render_pprof(std::span<const case_result> results, const update_command& command);
inline constexpr std::string_view pprof_signature = "GPU memory by vramledger";

// Lines that make GitHub Actions mark the source of each finding. It needs paths relative to
// `workspace`, the root of the checkout.
std::string render_github_annotations(const case_result& result, std::string_view workspace);

// Lines that CTest passes on to CDash.
std::string render_ctest_measurements(std::span<const case_result> results);

}  // namespace vramledger
