// A library that brings its own CUPTI, and needs a function that an older one lacks.
extern "C" int stand_in_function_of_newer_cupti();

extern "C" int stand_in_start_profiler() {
  return stand_in_function_of_newer_cupti();
}
