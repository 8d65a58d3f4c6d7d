// A CUPTI in a file of its own. Its real functions are the stand-in's, which it links.
#include "stand_in/stand_in.hpp"

extern "C" std::int64_t stand_in_cupti_capacity() {
  return stand_in::capacity();
}

#ifdef STAND_IN_NEWER_CUPTI
extern "C" int stand_in_function_of_newer_cupti() {
  return 0;
}
#endif
