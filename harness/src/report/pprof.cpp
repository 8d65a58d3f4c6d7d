// Renders the peak and what is left in pprof's format: a gzipped protocol buffer. The numbers of
// the fields are those of pprof's profile.proto.

#include <zlib.h>

#include <array>
#include <cmath>
#include <map>
#include <memory>
#include <protozero/pbf_writer.hpp>

#include "report/documents.hpp"

namespace vramledger {
namespace {

namespace in_profile {
enum : std::uint8_t {
  sample_type = 1,
  sample,
  mapping,
  location,
  function,
  string_table,
  default_sample_type = 14
};
}
namespace in_value_type {
enum : std::uint8_t { type = 1, unit };
}
namespace in_sample {
enum : std::uint8_t { location_id = 1, value, label };
}
namespace in_label {
enum : std::uint8_t { key = 1, str };
}
namespace in_mapping {
enum : std::uint8_t { id = 1, filename = 5, has_functions = 7, has_filenames, has_line_numbers };
}
namespace in_location {
enum : std::uint8_t { id = 1, mapping_id, address, line };
}
namespace in_line {
enum : std::uint8_t { function_id = 1, line };
}
namespace in_function {
enum : std::uint8_t { id = 1, name, filename = 4 };
}

class pprof_writer {
 public:
  pprof_writer() {
    for (const char* type : {"left", "peak"}) {
      protozero::pbf_writer value_type(profile_, in_profile::sample_type);
      value_type.add_int64(in_value_type::type, index_of_text(type));
      value_type.add_int64(in_value_type::unit, index_of_text("bytes"));
    }
    profile_.add_int64(in_profile::default_sample_type, index_of_text("peak"));
    // This tells pprof that there is no program to read symbols from.
    protozero::pbf_writer mapping(profile_, in_profile::mapping);
    mapping.add_uint64(in_mapping::id, 1);
    mapping.add_int64(in_mapping::filename, index_of_text("GPU memory"));
    for (const auto fact :
         {in_mapping::has_functions, in_mapping::has_filenames, in_mapping::has_line_numbers})
      mapping.add_bool(fact, true);
  }

  // Unless it is empty, `entry` becomes the outermost frame.
  void add(const explanation& explained, const std::string& entry) {
    for (const peak_stack& stack : explained.stacks) {
      std::vector<std::uint64_t> locations;
      if (!entry.empty()) locations.push_back(location_of({entry}));
      for (const std::int64_t frame : stack.frames)
        locations.push_back(location_of(explained.frames[static_cast<std::size_t>(frame)]));
      const std::array<std::int64_t, 2> values{std::llround(stack.left), std::llround(stack.bytes)};
      protozero::pbf_writer sample(profile_, in_profile::sample);
      sample.add_packed_uint64(in_sample::location_id, locations.rbegin(), locations.rend());
      sample.add_packed_int64(in_sample::value, values.begin(), values.end());
      if (stack.role == tensor_role::none) continue;
      protozero::pbf_writer label(sample, in_sample::label);
      label.add_int64(in_label::key, index_of_text("role"));
      label.add_int64(in_label::str, index_of_text(std::string(name_of(stack.role))));
    }
  }

  std::string finish() {
    for (const std::string& text : texts_) profile_.add_string(in_profile::string_table, text);
    return bytes_;
  }

 private:
  std::int64_t index_of_text(const std::string& text) {
    const auto [known, is_new] = text_indices_.try_emplace(text, std::ssize(texts_));
    if (is_new) texts_.push_back(text);
    return known->second;
  }

  std::uint64_t function_of(const stack_line& frame) {
    const auto [known, is_new] =
        functions_.try_emplace({frame.function, frame.file}, functions_.size() + 1);
    if (!is_new) return known->second;
    protozero::pbf_writer function(profile_, in_profile::function);
    function.add_uint64(in_function::id, known->second);
    function.add_int64(in_function::name, index_of_text(frame.function));
    function.add_int64(in_function::filename, index_of_text(frame.file));
    return known->second;
  }

  std::uint64_t location_of(const stack_line& frame) {
    const std::uint64_t function = function_of(frame);
    const auto [known, is_new] =
        locations_.try_emplace({function, frame.line}, locations_.size() + 1);
    if (!is_new) return known->second;
    protozero::pbf_writer location(profile_, in_profile::location);
    location.add_uint64(in_location::id, known->second);
    location.add_uint64(in_location::mapping_id, 1);
    // Perfetto tells the lines of one function apart by their addresses.
    location.add_uint64(in_location::address, known->second);
    protozero::pbf_writer line(location, in_location::line);
    line.add_uint64(in_line::function_id, function);
    line.add_int64(in_line::line, frame.line);
    return known->second;
  }

  std::string bytes_;
  protozero::pbf_writer profile_{bytes_};
  std::vector<std::string> texts_{""};
  std::map<std::string, std::int64_t> text_indices_{{"", 0}};
  std::map<std::pair<std::string, std::string>, std::uint64_t> functions_;
  std::map<std::pair<std::uint64_t, int>, std::uint64_t> locations_;
};

std::string gzipped(std::string plain) {
  constexpr int with_gzip_header = 16;
  constexpr int usual_memory_level = 8;
  const auto bytes_in = [](std::string& text) { return reinterpret_cast<Bytef*>(text.data()); };
  z_stream stream{};
  std::string comment(pprof_signature);
  gz_header header{.comment = bytes_in(comment)};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + with_gzip_header,
                   usual_memory_level, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> owner(&stream, deflateEnd);
  const bool has_header = deflateSetHeader(&stream, &header) == Z_OK;
  std::string packed(deflateBound(&stream, plain.size()), '\0');
  stream.next_in = bytes_in(plain);
  stream.avail_in = static_cast<uInt>(plain.size());
  stream.next_out = bytes_in(packed);
  stream.avail_out = static_cast<uInt>(packed.size());
  if (!has_header || deflate(&stream, Z_FINISH) != Z_STREAM_END)
    throw std::runtime_error("the profile could not be compressed");
  packed.resize(stream.total_out);
  return packed;
}

}  // namespace

std::string render_pprof(std::span<const case_result> results, const update_command& /*command*/) {
  pprof_writer writer;
  for (const case_result& result : results) {
    if (result.run.explained)
      writer.add(*result.run.explained, results.size() > 1 ? result.run.name : "");
  }
  return gzipped(writer.finish());
}

}  // namespace vramledger
