include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/vramledger")
install(TARGETS vramledger_cli vramledger vramledger_gtest vramledger_benchmark EXPORT vramledger-targets)
if(TARGET vramledger_watch)
  install(TARGETS vramledger_assert vramledger_names vramledger_watch LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
  install(DIRECTORY python/_vramledger_hooks DESTINATION "${CMAKE_INSTALL_LIBDIR}/vramledger/python" PATTERN __pycache__ EXCLUDE)
  install(FILES python/sitecustomize.py DESTINATION "${CMAKE_INSTALL_LIBDIR}/vramledger/python")
endif()
install(EXPORT vramledger-targets NAMESPACE vramledger:: DESTINATION "${package_folder}")
install(DIRECTORY harness/include/vramledger TYPE INCLUDE)
install(FILES harness/fortran/vramledger.f90 DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/vramledger")
install(FILES docs/case.schema.json DESTINATION "${CMAKE_INSTALL_DATADIR}/vramledger")
install(FILES LICENSE README.md TYPE DOC)
if(VRAMLEDGER_BUNDLE)
  install(PROGRAMS "${VRAMLEDGER_BUNDLE}/libvramledger_dw.so" TYPE LIB)
  install(DIRECTORY "${VRAMLEDGER_BUNDLE}/third-party" TYPE DOC)
  set_target_properties(vramledger_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${VRAMLEDGER_BIN_TO_LIB}")
  set_target_properties(vramledger_assert vramledger_names PROPERTIES INSTALL_RPATH "$ORIGIN")
endif()

configure_package_config_file(harness/cmake/vramledger-config.cmake.in package/vramledger-config.cmake
                              INSTALL_DESTINATION "${package_folder}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(package/vramledger-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/package/vramledger-config.cmake"
              "${PROJECT_BINARY_DIR}/package/vramledger-config-version.cmake"
              harness/cmake/vramledger-arguments.cmake harness/cmake/vramledger-functions.cmake
              harness/cmake/vramledger-resources.cmake
        DESTINATION "${package_folder}")

cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" OUTPUT_VARIABLE pc_to_prefix)
configure_file(harness/cmake/vramledger.pc.in package/vramledger.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/package/vramledger.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_FILE_NAME "vramledger-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
  include(CPack)
endif()
