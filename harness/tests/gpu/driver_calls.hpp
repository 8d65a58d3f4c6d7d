#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include "gpu/cuda_program.hpp"

// Calls the driver, which the programs don't link, so that they build where there is none.
#define DRIVER_NAME(name) #name
#define DRIVER(name, ...)                    \
  CHECK(reinterpret_cast<decltype(&(name))>( \
      dlsym(dlopen("libcuda.so.1", RTLD_NOW), DRIVER_NAME(name)))(__VA_ARGS__))
