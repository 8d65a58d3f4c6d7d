#include "gate/result.hpp"

#include <algorithm>
#include <cctype>

namespace vramledger {

void cut_short(case_result& result, std::string fault) {
  result.cut_short = true;
  if (std::ranges::find(result.faults, fault) == result.faults.end())
    result.faults.push_back(std::move(fault));
}

verdict overall_verdict(std::span<const case_result> results) {
  verdict overall = verdict::skip;
  for (const case_result& result : results) overall = std::max(overall, result.outcome);
  return overall;
}

int exit_code_of(verdict outcome) {
  constexpr std::array codes{77, 0, 3, 1};
  return codes[static_cast<std::size_t>(outcome)];
}

std::string_view explain(skip_reason reason) {
  constexpr auto texts =
      spellings("it uses managed memory, which runs on a GPU only with --allow-managed",
                "a program needs a GPU: the model cannot run it",
                "the planted defect shows only in measured, which has no baseline or no reading on "
                "this device");
  return texts[static_cast<std::size_t>(reason)];
}

std::string profile_of_card(std::string_view card) {
  constexpr std::string_view maker = "NVIDIA ";
  if (card.starts_with(maker)) card.remove_prefix(maker.size());
  std::string profile;
  for (const char letter : card) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
      profile += static_cast<char>(std::tolower(letter));
    } else if (!profile.empty() && profile.back() != '-') {
      profile += '-';
    }
  }
  if (profile.ends_with('-')) profile.pop_back();
  return profile.empty() ? "gpu" : profile;
}

}  // namespace vramledger
