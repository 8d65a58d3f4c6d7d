#pragma once

#include <string>
#include <string_view>

// From the names that compilers give functions to those that a person reads.

namespace vramledger {

// A symbol that is not C++'s stays as it is.
std::string demangled(std::string_view symbol);

// "void ns::f<int>(float*)" gives "ns::f", and a lambda in it "ns::f::lambda".
std::string short_function_name(std::string_view demangled);

// The short name of a symbol of C, C++ or Fortran.
std::string readable_function_name(std::string_view symbol);

// Of a short name: "ns::Buffer::Buffer" is one.
bool is_constructor(std::string_view name);

// As `readable_function_name`, but a kernel that only runs a lambda is named for the function that
// holds the lambda.
std::string readable_kernel_name(std::string_view symbol);

}  // namespace vramledger
