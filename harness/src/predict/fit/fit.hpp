#pragma once

#include "script/devices/model_profile.hpp"
#include "script/language/case_file.hpp"

// Searches for the largest value of a param with which a script fits a card.

namespace vramledger {

struct fit_answer {
  std::optional<std::int64_t> value;  // none if nothing fits
  measured_run run;                   // of that value, or of the smallest
  std::string doubt;                  // why that value cannot be trusted; empty if it can
};

double memory_for(const fit_question& request, const model_profile& card);
// The card's memory less the margin.
double room_for(const fit_question& request, const model_profile& card);

// The largest value of a param with which a case needs at most `bytes`. It assumes that memory
// rises with the param. A param that was recorded in strides keeps to them. Throws input_error if
// memory sets the param no limit.
fit_answer fit(const case_file& file, param_values variant, const std::string& param,
               const model_profile& card, double bytes);

// A card that is sold as "80GB" has more than 80 * 10^9 bytes. The remark says so, and adds what
// fits the whole card if the model is of that card. Empty unless the request is for whole GB.
std::string remark_on_gigabytes(const case_file& file, const param_values& variant,
                                const fit_question& request, const model_profile& card);

}  // namespace vramledger
