add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${VRAMLEDGER_FUZZ_OPTIONS}>")

file(GLOB profiles CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/harness/profiles/*.json")
vramledger_embed(embedded_profiles ${profiles})
vramledger_embed(embedded_style "${CMAKE_CURRENT_SOURCE_DIR}/report/report.css")
vramledger_embed(embedded_test_launch "${CMAKE_CURRENT_SOURCE_DIR}/measure/ctest/test_launch.cmake")

# What the watcher, the launcher and the library must agree on.
vramledger_sign_headers(common/base common/known common/data common/contract ledger/catalog ledger ledger/file)

# The toolkit's headers. Its libraries are loaded at run time.
add_library(vramledger_toolkit INTERFACE)
target_link_libraries(vramledger_toolkit INTERFACE ${CMAKE_DL_LIBS} Threads::Threads)
if(VRAMLEDGER_HAS_CUDA)
  target_compile_definitions(vramledger_toolkit INTERFACE VRAMLEDGER_HAS_CUDA)
  target_include_directories(vramledger_toolkit SYSTEM INTERFACE
    ${CUDAToolkit_INCLUDE_DIRS} "${VRAMLEDGER_CUPTI_INCLUDE_DIR}" "${VRAMLEDGER_NVTX_INCLUDE_DIR}")
endif()

# common/. The watcher brings no shared library into a user's process, so it links only the first five.
vramledger_add_layer(common/base)
target_include_directories(vramledger_common_base SYSTEM INTERFACE "${PROJECT_BINARY_DIR}/generated")
target_link_libraries(vramledger_common_base INTERFACE ${CMAKE_DL_LIBS} Threads::Threads)
vramledger_add_layer(common/known USES common/base)
vramledger_add_layer(common/data USES common/known)
vramledger_add_layer(common/contract USES common/data)
target_include_directories(vramledger_common_contract PUBLIC "${PROJECT_SOURCE_DIR}/harness/include")
vramledger_add_layer(common/nvml USES common/base)
vramledger_add_layer(common/symbols USES common/data)
target_link_libraries(vramledger_common_symbols PUBLIC vramledger_libdw)
vramledger_add_layer(common/support USES common/base)
target_link_libraries(vramledger_common_support PUBLIC fmt::fmt nlohmann_json::nlohmann_json)
vramledger_add_layer(common/expression USES common/data common/support)

# ledger/
vramledger_add_layer(ledger/catalog USES common/data)
vramledger_add_layer(ledger USES ledger/catalog)
vramledger_add_layer(ledger/file USES ledger)
vramledger_add_layer(ledger/frames USES common/symbols ledger/catalog)

# watch/. Sources link the core for its intake, and must not get the sinks with it.
vramledger_add_layer(watch/core WITH watch/stacks USES common/contract HIDES ledger/file)
vramledger_add_layer(watch/sources/library USES watch/core)
if(VRAMLEDGER_HAS_CUDA)
  vramledger_add_layer(watch/hooks USES common/base HIDES capstone)
  vramledger_add_layer(watch/sources/pools USES watch/core watch/hooks)
  vramledger_add_layer(watch/sources/kokkos USES watch/core)
  vramledger_add_layer(watch/sources/openacc USES watch/core)
  vramledger_add_layer(watch/sources/python USES watch/core)
  vramledger_add_layer(watch/sources/pytorch USES watch/core)
  vramledger_allow_look_alike_types(vramledger_watch_sources_kokkos vramledger_watch_sources_openacc vramledger_watch_sources_pytorch)
  vramledger_add_layer(watch/sources/nvtx USES watch/core HIDES toolkit)
  target_compile_definitions(vramledger_watch_sources_nvtx PRIVATE NVTX_NO_IMPL)
  vramledger_add_layer(watch/sources/cuda USES watch/core HIDES common/nvml toolkit)
  target_compile_definitions(vramledger_watch_sources_cuda PRIVATE VRAMLEDGER_CUPTI_FOLDER="${VRAMLEDGER_CUPTI_FOLDER}")
  add_subdirectory(watch/entry)
  add_subdirectory(watch/names)
endif()

# script/
if(VRAMLEDGER_HAS_CUDA)
  vramledger_add_layer(script/devices WITH script/devices/cuda WITHOUT no_cuda
                       USES common/data common/nvml common/support HIDES toolkit)
  vramledger_make_include_root(kernels_root script/devices/cuda)
  cmake_path(GET CUDAToolkit_NVCC_EXECUTABLE PARENT_PATH nvcc_folder)  # in conda's layout, not the toolkit's bin
  find_program(VRAMLEDGER_BIN2C bin2c HINTS "${CUDAToolkit_BIN_DIR}" "${nvcc_folder}" REQUIRED)
  add_custom_command(OUTPUT kernel_image.c
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -fatbin -arch=all-major -std=c++17 "-I${kernels_root}"
            "${CMAKE_CURRENT_SOURCE_DIR}/script/devices/cuda/kernels.cu" -o kernels.fatbin
    COMMAND "${VRAMLEDGER_BIN2C}" --const --type longlong --name vramledger_kernel_image kernels.fatbin > kernel_image.c
    DEPENDS script/devices/cuda/kernels.cu script/devices/cuda/kernel_math.hpp
    VERBATIM)
  target_sources(vramledger_script_devices PRIVATE kernel_image.c)
else()
  vramledger_add_layer(script/devices USES common/data common/nvml common/support HIDES toolkit)
endif()
vramledger_add_layer(script/language USES common/expression ledger/catalog script/devices HIDES toolkit)

# measure/. The assertions need only summary/.
vramledger_add_layer(measure/summary USES common/support ledger/file ledger/frames)
vramledger_add_layer(measure WITH measure/launch measure/ctest measure/explain USES common/contract measure/summary script/language)
target_compile_definitions(vramledger_measure PRIVATE VRAMLEDGER_BIN_TO_LIB="${VRAMLEDGER_BIN_TO_LIB}")

# predict/. The gate needs only formulas/, to say how two cases differ.
vramledger_add_layer(predict/formulas USES common/expression)
vramledger_add_layer(predict/recording WITH predict/fit USES measure predict/formulas)

# gate/ and report/
vramledger_add_layer(gate WITH gate/checks gate/blame gate/baselines gate/formats USES predict/formulas)
vramledger_add_layer(report USES gate HIDES pprof_format)
vramledger_add_layer(report/history USES report)

# library/
if(TARGET vramledger_watch)
  add_subdirectory(library/assertions)
endif()
add_subdirectory(library)

# cli/
vramledger_add_layer(cli TARGET commands WITHOUT main USES predict/recording report/history)
target_link_libraries(vramledger_commands PRIVATE CLI11::CLI11)
add_executable(vramledger_cli cli/main.cpp)
add_executable(vramledger::cli ALIAS vramledger_cli)
set_target_properties(vramledger_cli PROPERTIES OUTPUT_NAME vramledger EXPORT_NAME cli)
target_link_libraries(vramledger_cli PRIVATE vramledger_commands)
target_compile_definitions(vramledger_cli PRIVATE
  "VRAMLEDGER_VERSION_TEXT=\"vramledger ${PROJECT_VERSION} ($<IF:$<BOOL:${VRAMLEDGER_HAS_CUDA}>,CUDA ${CUDAToolkit_VERSION},no CUDA toolkit: the model device alone>)\"")
if(TARGET vramledger_watch)
  add_dependencies(vramledger_cli vramledger_names vramledger_watch)
endif()

# These spend their time waiting for other code, and to optimise them fully takes most of a minute.
vramledger_layer_targets(rarely_busy commands gate measure predict/recording report report/history)
foreach(target IN LISTS rarely_busy)
  target_compile_options(${target} PRIVATE "$<$<CONFIG:Release>:-O1>")
endforeach()

if(VRAMLEDGER_JOIN_FOLDERS)
  # Each of these is what some part of the product needs beyond those before it.
  vramledger_join_layers(core common/known common/data common/contract common/nvml ledger/catalog ledger ledger/file)
  vramledger_join_layers(naming common/symbols ledger/frames)
  vramledger_join_layers(watching watch/core watch/sources/cuda watch/sources/library watch/sources/nvtx watch/sources/python
                         watch/hooks watch/sources/pools)
  vramledger_join_layers(devices common/support common/expression script/devices)
  vramledger_join_layers(launcher script/language measure/summary measure predict/formulas predict/recording gate
                         report report/history commands)
endif()
