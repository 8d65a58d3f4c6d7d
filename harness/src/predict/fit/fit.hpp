#pragma once

#include "script/devices/model_profile.hpp"
#include "script/language/case_file.hpp"

namespace vramledger {

struct fit_answer {
  std::optional<std::int64_t> value;  // none if nothing fits
  measured_run run;                   // of that value, or of the smallest
  std::string doubt;                  // why that value is no verdict; empty if it is one
};

double memory_for(const fit_wish& request, const model_profile& card);
// That, less the margin.
double room_for(const fit_wish& request, const model_profile& card);

// The largest value of a param with which a case needs at most `bytes`, taking memory to rise with
// the param. A param that was recorded in strides keeps to them. Throws input_error if memory sets
// the param no limit.
fit_answer fit(const case_file& file, param_values variant, const std::string& param,
               const model_profile& card, double bytes);

// "80GB" is less than the card of that name has. Says so, with what fits all of the card if that is
// the card. Empty unless the wish is for whole GB.
std::string remark_on_gigabytes(const case_file& file, const param_values& variant,
                                const fit_wish& request, const model_profile& card);

}  // namespace vramledger
