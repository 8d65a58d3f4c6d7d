# cmake_parse_arguments would drop "STEP STEP", and a keyword whose variable is not set, in silence.

# Sets arg_KEYWORD for each that the calling function was given, from its argument number FROM on.
# SWITCHES take no value, VALUES take one, and LISTS take any number. NAMES take one that may be
# spelt like a keyword.
macro(_vramledger_parse_arguments caller)
  cmake_parse_arguments(takes "" "FROM" "SWITCHES;NAMES;VALUES;LISTS" ${ARGN})
  set(keywords ${takes_SWITCHES} ${takes_NAMES} ${takes_VALUES} ${takes_LISTS})
  foreach(keyword IN LISTS keywords)
    unset(arg_${keyword})
  endforeach()
  set(open "")     # the keyword that takes the next word
  set(waiting "")  # the same, until it has one
  set(index ${takes_FROM})
  # A macro replaces only the literal ${ARGC} and ${ARGV0}, so these are the calling function's.
  while(index LESS ARGC)
    set(word "${ARGV${index}}")
    math(EXPR index "${index} + 1")
    if(word IN_LIST keywords AND NOT waiting IN_LIST takes_NAMES)
      _vramledger_require_a_value(${caller} "${waiting}")
      _vramledger_open_keyword(${caller})
    elseif(open IN_LIST takes_LISTS)
      string(REPLACE ";" "\\;" word "${word}")
      list(APPEND arg_${open} "${word}")
      set(waiting "")
    elseif(open STREQUAL "")
      message(FATAL_ERROR "${caller}: \"${word}\" belongs to no keyword. Is a variable before it not set? Flags go after OPTIONS")
    else()
      if(word STREQUAL "")
        _vramledger_require_a_value(${caller} "${waiting}")
      else()
        set(arg_${open} "${word}")
      endif()
      set(open "")
      set(waiting "")
    endif()
  endwhile()
  _vramledger_require_a_value(${caller} "${waiting}")
endmacro()

macro(_vramledger_open_keyword caller)
  if(DEFINED arg_${word} AND NOT word IN_LIST takes_LISTS)
    message(FATAL_ERROR "${caller}: ${word} stands twice. Give it once")
  endif()
  set(open "${word}")
  if(word IN_LIST takes_SWITCHES)
    set(arg_${word} ON)
    set(open "")
  endif()
  set(waiting "${open}")
endmacro()

# These two may well be empty on purpose, and then leave no check out.
function(_vramledger_require_a_value caller keyword)
  if(NOT keyword MATCHES "^(OPTIONS|PREFIX)?$")
    message(FATAL_ERROR "${caller}: ${keyword} has no value. Give it one, or leave it out; is a variable not set?")
  endif()
endfunction()
