file(GLOB profiles CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/harness/profiles/*.json")
vramledger_embed(embedded_profiles ${profiles})
vramledger_embed(embedded_style "${CMAKE_CURRENT_SOURCE_DIR}/report/report.css")

add_library(vramledger_headers INTERFACE)
target_include_directories(vramledger_headers INTERFACE . ../include)
target_include_directories(vramledger_headers SYSTEM INTERFACE "${PROJECT_BINARY_DIR}/generated")
target_link_libraries(vramledger_headers INTERFACE ${CMAKE_DL_LIBS} Threads::Threads)
if(VRAMLEDGER_HAS_CUDA)
  target_compile_definitions(vramledger_headers INTERFACE VRAMLEDGER_HAS_CUDA)
  target_include_directories(vramledger_headers SYSTEM INTERFACE
    ${CUDAToolkit_INCLUDE_DIRS} "${VRAMLEDGER_CUPTI_INCLUDE_DIR}" "${VRAMLEDGER_NVTX_INCLUDE_DIR}")
endif()

function(vramledger_add_part name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FOLDER" "FILES;USES")
  list(TRANSFORM arg_FILES REPLACE "(.+)" "${arg_FOLDER}/\\1.cpp")
  add_library(vramledger_${name} STATIC ${arg_FILES})
  target_link_libraries(vramledger_${name} PUBLIC vramledger_headers ${arg_USES})
endfunction()

# These three also go into the watcher, which brings no shared library into a user's process.
set(ledger_files accounts footprint ledger range_tree step_clock)
vramledger_add_part(data FOLDER data FILES device_identity job_ranks measurement)
vramledger_add_part(ledger FOLDER ledger FILES ${ledger_files} summary USES vramledger_data)
vramledger_add_part(nvml FOLDER nvml FILES nvml)
vramledger_add_part(symbols FOLDER watch FILES symbols USES "${VRAMLEDGER_BACKTRACE_LIBRARY}")

vramledger_add_part(support FOLDER support FILES files json process text USES fmt::fmt nlohmann_json::nlohmann_json)
vramledger_add_part(gate FOLDER gate
  FILES approval baseline baseline_store cause_json changes checks culprits debt drift_evidence figures_json finding judge judgement knock_on observations ranks spread
  USES vramledger_data vramledger_support)
vramledger_add_part(report FOLDER report FILES chart html junit markdown result_json terminal wording USES vramledger_gate)
vramledger_add_part(device FOLDER device
  FILES calibration free_list gpu_choice gpu_list model_device model_heaps model_profile
  USES vramledger_data vramledger_support vramledger_nvml)
vramledger_add_part(script FOLDER script
  FILES case_file expression expression_parser fit markers name_template operation_budget runner script_reader values workspace
  USES vramledger_device vramledger_ledger)
vramledger_add_part(launcher FOLDER watch FILES call_site collect launcher USES vramledger_ledger vramledger_support vramledger_symbols)
target_compile_definitions(vramledger_launcher PRIVATE VRAMLEDGER_BIN_TO_LIB="${VRAMLEDGER_BIN_TO_LIB}")

if(VRAMLEDGER_HAS_CUDA)
  cmake_path(GET CUDAToolkit_NVCC_EXECUTABLE PARENT_PATH nvcc_folder)  # in conda's layout, not the toolkit's bin
  find_program(VRAMLEDGER_BIN2C bin2c HINTS "${CUDAToolkit_BIN_DIR}" "${nvcc_folder}" REQUIRED)
  add_custom_command(OUTPUT kernel_image.c
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -fatbin -arch=all-major -std=c++17 "-I${CMAKE_CURRENT_SOURCE_DIR}"
            "${CMAKE_CURRENT_SOURCE_DIR}/device/cuda/kernels.cu" -o kernels.fatbin
    COMMAND "${VRAMLEDGER_BIN2C}" --const --type longlong --name vramledger_kernel_image kernels.fatbin > kernel_image.c
    DEPENDS device/cuda/kernels.cu device/cuda/kernel_math.hpp
    VERBATIM)
  target_sources(vramledger_device PRIVATE
    device/cuda/context.cpp device/cuda/cuda_device.cpp device/cuda/current_gpu.cpp device/cuda/driver.cpp
    device/cuda/kernel_launcher.cpp kernel_image.c)
  add_subdirectory(watch/injected)
else()
  target_sources(vramledger_device PRIVATE device/no_cuda.cpp)
endif()

vramledger_add_part(commands FOLDER cli
  FILES baseline_update console ctest_script device_request exec fit listings outputs report run selection suite update update_hint worker
  USES vramledger_script vramledger_report vramledger_launcher)
add_executable(vramledger_cli cli/main.cpp)
add_executable(vramledger::cli ALIAS vramledger_cli)
set_target_properties(vramledger_cli PROPERTIES OUTPUT_NAME vramledger EXPORT_NAME cli)
target_link_libraries(vramledger_cli PRIVATE vramledger_commands CLI11::CLI11)
target_compile_definitions(vramledger_cli PRIVATE
  "VRAMLEDGER_VERSION_TEXT=\"vramledger ${PROJECT_VERSION} ($<IF:$<BOOL:${VRAMLEDGER_HAS_CUDA}>,CUDA ${CUDAToolkit_VERSION},no CUDA toolkit: the model device alone>)\"")
if(TARGET vramledger_watch)
  add_dependencies(vramledger_cli vramledger_watch)
endif()

add_subdirectory(library)
