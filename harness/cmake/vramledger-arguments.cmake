# Parses the arguments of our CMake functions. cmake_parse_arguments will not do: it silently drops
# "STEP STEP", and a keyword whose variable is not set. And a CMake list cannot hold every word: it
# loses "", and joins "[0" with "1]". So we keep each word's index among the arguments, and pass
# words on as quoted code.

# Sets arg_KEYWORD for each keyword that the calling function was given, from argument number FROM
# on.
# SWITCHES take no value, and VALUES take one. NAMES take one that may be spelt like a keyword.
# LISTS take any number of words, and are set to their indices: read each as ${ARGV${number}}.
macro(_vramledger_parse_arguments caller)
  cmake_parse_arguments(takes "" "FROM" "SWITCHES;NAMES;VALUES;LISTS" ${ARGN})
  set(keywords ${takes_SWITCHES} ${takes_NAMES} ${takes_VALUES} ${takes_LISTS})
  foreach(keyword IN LISTS keywords)
    unset(arg_${keyword})
  endforeach()
  set(open "")      # the keyword that takes the next word
  set(waiting "")  # that keyword, until it has its first value
  set(ambiguous "")  # a keyword that may as well be the value of one of the program's flags
  set(word "")
  set(index ${takes_FROM})
  # A macro replaces only the literal ${ARGC} and ${ARGV0}, so these are the calling function's.
  while(index LESS ARGC)
    set(follows_a_flag OFF)
    if(word MATCHES "^-[^=]*$")
      set(follows_a_flag ON)
    endif()
    string(CONCAT word "${ARGV${index}}")  # set would take PARENT_SCOPE for its own keyword
    if(word STREQUAL "NAME" AND open STREQUAL "COMMAND" AND DEFINED arg_NAME)
      list(APPEND arg_COMMAND ${index})  # as in add_test
    elseif(word IN_LIST keywords AND NOT waiting IN_LIST takes_NAMES)
      _vramledger_require_a_value(${caller} "${waiting}")
      _vramledger_open_keyword(${caller})
    elseif(open IN_LIST takes_LISTS)
      # An empty word is an unset variable, and is dropped, except in a command or after a flag.
      if(NOT word STREQUAL "" OR follows_a_flag OR (open STREQUAL "COMMAND" AND DEFINED arg_COMMAND))
        list(APPEND arg_${open} ${index})
      endif()
      set(waiting "")
    elseif(open STREQUAL "")
      message(FATAL_ERROR "${caller}: \"${word}\" belongs to no keyword. Is a variable before it not set? Flags go after OPTIONS")
    else()
      if(word STREQUAL "")
        _vramledger_require_a_value(${caller} "${waiting}")
      else()
        string(CONCAT arg_${open} "${word}")
      endif()
      set(open "")
      set(waiting "")
    endif()
    math(EXPR index "${index} + 1")
  endwhile()
  _vramledger_require_a_value(${caller} "${waiting}")
  if(NOT ambiguous STREQUAL "")
    message(WARNING "${caller}: ${ambiguous} follows a flag of the program, and is taken as our keyword. If it is one, put it "
                    "before COMMAND. If it is that flag's value, write $<1:${ambiguous}>")
  endif()
endmacro()

macro(_vramledger_open_keyword caller)
  if(DEFINED arg_${word} AND (word STREQUAL "COMMAND" OR NOT word IN_LIST takes_LISTS))
    message(FATAL_ERROR "${caller}: ${word} stands twice. Give it once")
  endif()
  # These three end add_test's own command too.
  if(open STREQUAL "COMMAND" AND follows_a_flag AND NOT word MATCHES "^(WORKING_DIRECTORY|CONFIGURATIONS|COMMAND_EXPAND_LISTS)$")
    set(ambiguous "${word}")
  endif()
  set(open "${word}")
  if(word IN_LIST takes_SWITCHES)
    set(arg_${word} ON)
    set(open "")
  endif()
  set(waiting "${open}")
endmacro()

# OPTIONS and PREFIX may be empty, since no check is lost by that.
function(_vramledger_require_a_value caller keyword)
  if(NOT keyword MATCHES "^(OPTIONS|PREFIX)?$")
    message(FATAL_ERROR "${caller}: ${keyword} has no value. Give it one, or leave it out; is a variable not set? "
                        "If it is a word for the program, write $<1:${keyword}>")
  endif()
endfunction()

# Appends each word to the CMake code in the variable, as one argument that is read back unchanged.
function(_vramledger_append_words variable)
  set(appended "${${variable}}")
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE 1 ${last})
    set(equals "==")
    while("${ARGV${index}}]" MATCHES "]${equals}]")
      string(APPEND equals "=")
    endwhile()
    # CMake drops the first newline after the bracket, which must not be the word's own.
    string(APPEND appended " [${equals}[\n${ARGV${index}}]${equals}]")
  endforeach()
  set(${variable} "${appended}" PARENT_SCOPE)
endfunction()
