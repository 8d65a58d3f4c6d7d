# Only a test program and a benchmark are built as Fortran; users' projects build the module themselves.

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  add_compile_options("$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall;-Wextra;$<$<BOOL:${VRAMLEDGER_WERROR}>:-Werror>>")
endif()
