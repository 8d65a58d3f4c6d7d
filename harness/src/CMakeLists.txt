add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${VRAMLEDGER_FUZZ_OPTIONS}>")

file(GLOB profiles CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/harness/profiles/*.json")
vramledger_embed(embedded_profiles ${profiles})
vramledger_embed(embedded_style "${CMAKE_CURRENT_SOURCE_DIR}/report/report.css")

# What the watcher, the launcher and the library must agree on.
vramledger_sign_headers(base data catalog ledger record contract)

# The toolkit's headers. Its libraries are loaded at run time.
add_library(vramledger_toolkit INTERFACE)
target_link_libraries(vramledger_toolkit INTERFACE ${CMAKE_DL_LIBS} Threads::Threads)
if(VRAMLEDGER_HAS_CUDA)
  target_compile_definitions(vramledger_toolkit INTERFACE VRAMLEDGER_HAS_CUDA)
  target_include_directories(vramledger_toolkit SYSTEM INTERFACE
    ${CUDAToolkit_INCLUDE_DIRS} "${VRAMLEDGER_CUPTI_INCLUDE_DIR}" "${VRAMLEDGER_NVTX_INCLUDE_DIR}")
endif()

# These go into the watcher, which brings no shared library into a user's process.
vramledger_add_layer(base)
target_include_directories(vramledger_base SYSTEM INTERFACE "${PROJECT_BINARY_DIR}/generated")
target_link_libraries(vramledger_base INTERFACE ${CMAKE_DL_LIBS} Threads::Threads)
vramledger_add_layer(data FILES block_trend device_identity invocation job_ranks measurement USES base)
vramledger_add_layer(catalog FILES counter_names range_table range_tree USES data)
vramledger_add_layer(ledger
  FILES accounts block_table footprint imports ledger live_blocks loop_finder net_figures pool_booking pool_table
        sites step_clock
  USES catalog)
vramledger_add_layer(contract FILES watch_settings USES data)
target_include_directories(vramledger_contract PUBLIC "${PROJECT_SOURCE_DIR}/harness/include")
vramledger_add_layer(record FILES lost_records record_reader record_writer USES ledger)
vramledger_add_layer(nvml FILES nvml own_entry USES base)
vramledger_add_layer(symbols
  FILES addr2line build_folders debug_format elf_file function_names symbol_table symbolizer unseen_process USES base)
if(VRAMLEDGER_HAS_LIBBACKTRACE)
  target_sources(vramledger_symbols PRIVATE symbols/backtrace_reader.cpp)
  target_link_libraries(vramledger_symbols PRIVATE "${VRAMLEDGER_BACKTRACE_LIBRARY}")
else()
  target_sources(vramledger_symbols PRIVATE symbols/no_backtrace.cpp)
endif()
# Sources link the watcher for its intake, and so must not get the sinks with it.
vramledger_add_layer(watcher
  FILES dynamic_section exit_status intake origin_finder process_watcher range_stacks scope_sink scopes stack_memo stack_store
        stack_traits tail_calls tensor_batch trace_sink unwinder watcher
  USES contract HIDES record symbols)
vramledger_add_layer(sources/library FILES library_source USES watcher)
if(VRAMLEDGER_HAS_CUDA)
  vramledger_add_layer(sources/kokkos FILES kokkos_source USES watcher)
  vramledger_add_layer(sources/python FILES cpython python_frames python_source USES watcher)
  vramledger_add_layer(sources/pytorch FILES pytorch_source USES watcher)
  vramledger_allow_look_alike_types(vramledger_sources_kokkos vramledger_sources_pytorch)
  vramledger_add_layer(sources/nvtx FILES memory_source nvtx_source nvtx_text payload_source USES watcher HIDES toolkit)
  target_compile_definitions(vramledger_sources_nvtx PRIVATE NVTX_NO_IMPL)
  vramledger_add_layer(sources/cuda
    FILES callbacks cards context_rules cuda_source cupti cupti_search driver_queries graph_contents graph_rules
          launch_rules object_rules ordered_memory_rules physical_memory plain_memory_rules shared_memory_rules
    USES watcher HIDES nvml toolkit)
  cmake_path(GET VRAMLEDGER_CUPTI_LIBRARY PARENT_PATH cupti_folder)
  target_compile_definitions(vramledger_sources_cuda PRIVATE VRAMLEDGER_CUPTI_FOLDER="${cupti_folder}")
  add_subdirectory(injected)
endif()

vramledger_add_layer(support FILES files json json_edit process text USES base)
target_link_libraries(vramledger_support PUBLIC fmt::fmt nlohmann_json::nlohmann_json)
vramledger_add_layer(expression FILES expression expression_parser USES data support)
vramledger_add_layer(device
  FILES calibration free_list gpu_choice gpu_list model_device model_heaps model_profile
  USES data nvml support HIDES toolkit)
if(VRAMLEDGER_HAS_CUDA)
  vramledger_make_include_root(device_root device)
  cmake_path(GET CUDAToolkit_NVCC_EXECUTABLE PARENT_PATH nvcc_folder)  # in conda's layout, not the toolkit's bin
  find_program(VRAMLEDGER_BIN2C bin2c HINTS "${CUDAToolkit_BIN_DIR}" "${nvcc_folder}" REQUIRED)
  add_custom_command(OUTPUT kernel_image.c
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -fatbin -arch=all-major -std=c++17 "-I${device_root}"
            "${CMAKE_CURRENT_SOURCE_DIR}/device/cuda/kernels.cu" -o kernels.fatbin
    COMMAND "${VRAMLEDGER_BIN2C}" --const --type longlong --name vramledger_kernel_image kernels.fatbin > kernel_image.c
    DEPENDS device/cuda/kernels.cu device/cuda/kernel_math.hpp
    VERBATIM)
  target_sources(vramledger_device PRIVATE
    device/cuda/context.cpp device/cuda/cuda_device.cpp device/cuda/current_gpu.cpp device/cuda/driver.cpp
    device/cuda/kernel_launcher.cpp kernel_image.c)
else()
  target_sources(vramledger_device PRIVATE device/no_cuda.cpp)
endif()
vramledger_add_layer(script
  FILES case_file formula_list markers name_template operation_budget recipe_reader runner script_pool script_reader
        values workspace
  USES catalog device expression HIDES toolkit)
vramledger_add_layer(summary
  FILES account_figures initializer_lists joined_accounts line_trends pile_finder pool_figures resizing site_figures
        source_files stack_figures stack_naming step_history summary total_growth trace_reading turn_series wrappers
  USES record support symbols)
vramledger_add_layer(measure
  FILES blind_spots collect fit invocation job_totals merged_runs program_environment program_run programs_toolkit script_run
        size_limits step_remarks stragglers unwatched
  USES contract record script summary)
target_compile_definitions(vramledger_measure PRIVATE VRAMLEDGER_BIN_TO_LIB="${VRAMLEDGER_BIN_TO_LIB}")
vramledger_add_layer(formulas
  FILES conditions derived_variables estimate exact_formulas least_squares polynomial polynomial_fit rounded_products series
        size_changes
  USES expression)
vramledger_add_layer(recording
  FILES allocation_order arrangement array_names block_script case_document draft draft_text drivers_part formula_chooser
        free_order high_moments outline_check outline_script passage_rules passages pool_allowance recipe_run recorder
        run_set script_trace side_by_side size_plan stale_check step_cuts written_deck
  USES formulas measure)

vramledger_add_layer(gate
  FILES accepted_rise approval baseline baseline_store culprits debt file_keys finding findings
        growth_findings judge judgement leeway notes owners pool_rows table total_allowance trend_rows upgrade workload
  USES formulas)
vramledger_add_layer(report
  FILES annotations changes chart html html_parts html_tables junit markdown result_json size_chart stored_words
        terminal totals wording
  USES gate)

vramledger_add_layer(history FILES git_revisions history history_page history_tables history_words USES report)

vramledger_add_layer(cli TARGET commands
  FILES baseline_update command_line console ctest_script device_request exec fit gpu_turn history json_files listings
        orphans outputs program_flags record report run selection suite update update_hint worker
  USES history recording report)
target_link_libraries(vramledger_commands PRIVATE CLI11::CLI11)
add_executable(vramledger_cli cli/main.cpp symbols/module_listing.cpp)
target_link_options(vramledger_cli PRIVATE LINKER:--wrap=dl_iterate_phdr)
add_executable(vramledger::cli ALIAS vramledger_cli)
set_target_properties(vramledger_cli PROPERTIES OUTPUT_NAME vramledger EXPORT_NAME cli)
target_link_libraries(vramledger_cli PRIVATE vramledger_commands)
target_compile_definitions(vramledger_cli PRIVATE
  "VRAMLEDGER_VERSION_TEXT=\"vramledger ${PROJECT_VERSION} ($<IF:$<BOOL:${VRAMLEDGER_HAS_CUDA}>,CUDA ${CUDAToolkit_VERSION},no CUDA toolkit: the model device alone>)\"")
# These spend their time waiting for other code, and to optimise them fully takes most of a minute.
foreach(layer IN ITEMS commands gate history measure recording report)
  target_compile_options(vramledger_${layer} PRIVATE "$<$<CONFIG:Release>:-O1>")
endforeach()
if(TARGET vramledger_watch)
  add_dependencies(vramledger_cli vramledger_watch)
endif()

if(TARGET vramledger_watch)
  add_subdirectory(assertions)
endif()
add_subdirectory(library)

if(VRAMLEDGER_JOIN_FOLDERS)
  # Each of the four is what some part of the product needs beyond those before it.
  vramledger_join_layers(core data catalog ledger contract record nvml symbols)
  vramledger_join_layers(watching watcher sources_cuda sources_library sources_nvtx sources_python)
  vramledger_join_layers(devices support expression device)
  vramledger_join_layers(launcher script summary measure formulas recording gate report history commands)
endif()
