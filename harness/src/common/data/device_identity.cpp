#include "common/data/device_identity.hpp"

#include <cctype>

namespace vramledger {

software software_of(std::string driver, std::string toolkit, bool loads_eagerly) {
  return {.driver = std::move(driver),
          .toolkit = std::move(toolkit),
          .module_loading = loads_eagerly ? "eager" : "lazy"};
}

std::string toolkit_named(int cuda_version) {
  return std::to_string(cuda_version / 1000) + "." + std::to_string(cuda_version % 1000 / 10);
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

device_identity identity_of_card(std::string_view name, std::string_view uuid,
                                 std::int64_t capacity, software environment) {
  return {.profile = profile_of_card(name),
          .name = std::string(name),
          .uuid = std::string(uuid),
          .capacity = static_cast<double>(capacity),
          .environment = std::move(environment)};
}

}  // namespace vramledger
