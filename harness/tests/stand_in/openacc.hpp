#pragma once

#include <cuda.h>

#include <cstddef>

// As GCC's OpenACC runtime is made: a library whose last act is a jump, through a pointer, into a
// plugin for the device.
namespace stand_in {

CUdeviceptr acc_malloc(std::size_t bytes);
CUdeviceptr plugin_alloc(std::size_t bytes);

}  // namespace stand_in
