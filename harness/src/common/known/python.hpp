#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/base/glob.hpp"
#include "common/base/names.hpp"
#include "common/base/tensor_role.hpp"

// All that we know of other people's Python code.

namespace vramledger {

// Two globs.
struct python_code {
  [[nodiscard]] bool matches(const std::string& in_file, const std::string& name) const {
    return glob_matches(file, in_file) && glob_matches(function, name);
  }

  std::string_view file;
  std::string_view function = "*";
};

// Whether its buffers are there at a given moment is a matter of chance. The same modules are
// listed in python/_vramledger_hooks, for interpreters whose frames we cannot read.
inline constexpr auto tuning_code = std::to_array<python_code>({
    // Compilers try kernels on buffers of their own, unless their cache has the answer.
    {"*/torch/_dynamo/convert_frame.py"},
    {"*/torch/_inductor/compile_fx.py", "*compile_fx_inner"},
    {"*/torch/_inductor/runtime/triton_heuristics.py", "*bench*"},
    {"*/triton/runtime/autotuner.py", "*bench*"},
    // The first step shows a better order for its buckets. The old ones go only when NCCL's
    // watchdog next wakes.
    {"*/torch/nn/parallel/distributed.py", "*__init__"},
});

inline bool is_tuning_code(const std::string& file, const std::string& function) {
  return std::ranges::any_of(tuning_code,
                             [&](const python_code& code) { return code.matches(file, function); });
}

// What this code allocates is kept for all later callers.
inline constexpr auto first_use_code = std::to_array<python_code>({
    {"<frozen importlib._bootstrap>"},
    // The first graph gives each random generator a seed and an offset on the GPU.
    {"*/torch/cuda/graphs.py", "*capture_begin"},
    {"*/torch/cuda/graphs.py", "*register_generator_state"},
});

// Code that allocates just before it hands work to a framework's own thread: see `worker_threads`.
inline constexpr python_code worker_start_code{"*/torch/autograd/__init__.py", "_make_grads"};

inline constexpr python_code own_hooks_code{"*/_vramledger_hooks/*"};

// The code that makes blocks of one role. It decides for a block that no look has found.
struct role_code {
  python_code code;
  tensor_role role;
};

inline constexpr python_code module_call_code{"*/torch/nn/modules/module.py", "*_call_impl"};
inline constexpr python_code optimizer_code{"*/torch/optim/optimizer.py", "*wrapper"};

// The innermost frame that matches a row counts.
inline constexpr auto roles_by_code = std::to_array<role_code>({
    {module_call_code, tensor_role::activations},
    {optimizer_code, tensor_role::temporaries},
    {{"*/torch/nn/modules/module.py", "*_apply"}, tensor_role::parameters},
    {{"*/torch/nn/modules/*", "*__init__"}, tensor_role::parameters},
    // Buckets of gradients, and parameters that are gathered for one layer.
    {{"*/torch/nn/parallel/*"}, tensor_role::other},
    {{"*/torch/distributed/fsdp/*"}, tensor_role::other},
});

// The standard library, what compilers write, and our own package.
inline constexpr auto python_plumbing =
    spellings("<frozen *", "<eval_with_key>*", "*/lib*/python3.*/*", "*/torchinductor_*/*",
              "*/vramledger/_*.py");

// Installed code is the user's only where nothing else on the stack is. These never are.
inline constexpr auto python_frameworks =
    spellings("torch", "triton", "jax", "jaxlib", "cupy", "cupyx", "numba", "numba_cuda", "cuda",
              "numpy", "_pytest", "pluggy", "vramledger");

// The name of the installed package that holds a file. Empty if none does.
inline std::string_view package_of(std::string_view file) {
  constexpr std::string_view folder = "-packages/";
  const std::size_t start = file.rfind(folder);
  if (start == std::string_view::npos) return {};
  const std::string_view below = file.substr(start + folder.size());
  return below.substr(0, below.find('/'));
}

enum class python_file_kind : std::uint8_t { users, installed, plumbing };

inline python_file_kind kind_of_python_file(const std::string& file) {
  if (const std::string_view package = package_of(file); !package.empty()) {
    return std::ranges::count(python_frameworks, package) > 0 ? python_file_kind::plumbing
                                                              : python_file_kind::installed;
  }
  // Inductor's cache may lie anywhere, but its files are named by a hash.
  const bool is_generated = glob_matches("*/?\?/c" + std::string(51, '?') + ".py", file);
  const bool only_starts_a_package = glob_matches("*/bin/*", file) && !glob_matches("*.py", file);
  if (is_generated || only_starts_a_package || matches_any(python_plumbing, file))
    return python_file_kind::plumbing;
  return file.starts_with('<') ? python_file_kind::installed : python_file_kind::users;
}

}  // namespace vramledger
