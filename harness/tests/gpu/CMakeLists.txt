file(GLOB defects CONFIGURE_DEPENDS defects/*)
foreach(source IN LISTS defects ITEMS every_kind.cpp neighbour.cpp rarer_kinds.cpp uses_nccl.cpp)
  cmake_path(GET source STEM name)
  vramledger_add_cuda_program(${name} ${source})
endforeach()

if(TARGET CUDA::cublas)
  vramledger_add_cuda_program(uses_cublas uses_cublas.cpp)
  target_link_libraries(uses_cublas PRIVATE CUDA::cublas)
endif()

add_library(recorder MODULE recorder.cpp)
target_include_directories(recorder PRIVATE ..)
target_link_libraries(recorder PRIVATE vramledger_toolkit "${VRAMLEDGER_CUPTI_LIBRARY}")
