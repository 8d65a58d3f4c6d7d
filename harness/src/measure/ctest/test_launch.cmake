# CTest reads this before a project's own test files. It puts our launcher before each test's
# command, and gives it the test's name in a word that it takes out again. test_launch.cpp is the
# other side. A CMake list cannot hold every word, so they are passed on as code that names them.

set(ENV{VRAMLEDGER_CTEST_PATH} "$ENV{PATH}")
set(ENV{VRAMLEDGER_CTEST_CONFIGURATION} "${CTEST_CONFIGURATION_TYPE}")

macro(_vramledger_name_arguments_from index)
  set(words "")
  set(at ${index})
  while(at LESS ARGC)
    string(APPEND words " \"\${ARGV${at}}\"")
    math(EXPR at "${at} + 1")
  endwhile()
endmacro()

function(add_test)
  # Tests in different folders may have one name, so they are counted.
  get_property(earlier GLOBAL PROPERTY "vramledger ${ARGV0}")
  math(EXPR number "0${earlier} + 1")
  set_property(GLOBAL PROPERTY "vramledger ${ARGV0}" ${number})
  set(launcher [["$ENV{VRAMLEDGER_CTEST_LAUNCHER}" ctest-test "--vramledger-test=${number}:${ARGV0}"]])
  if(ARGC LESS 2 OR "x${ARGV1}" MATCHES "^xNOT_AVAILABLE$")
    set(launcher "")
  endif()
  _vramledger_name_arguments_from(1)
  cmake_language(EVAL CODE "_add_test(\"\${ARGV0}\" ${launcher} ${words})")
endfunction()

# It came with CMake 4.4. A keyword that is repeated adds to its list.
if(COMMAND discover_tests)
  function(discover_tests)
    cmake_parse_arguments(PARSE_ARGV 0 given "" TEST_NAME "")
    _vramledger_name_arguments_from(0)
    cmake_language(EVAL CODE "_discover_tests(COMMAND \"\$ENV{VRAMLEDGER_CTEST_LAUNCHER}\" ctest-test ${words}
                                              TEST_ARGS \"--vramledger-test=1:\${given_TEST_NAME}\")")
  endfunction()
endif()

subdirs("$ENV{VRAMLEDGER_CTEST_BUILD}")
