# cmake --install and cpack. docs/installing.md shows the layout, which can be moved as a whole.
include(CMakePackageConfigHelpers)

# The component "simulator" is what find_package(CudaSim) needs.
set(package lib/cmake/CudaSim)
configure_file(cmake/CudaSimConfig.cmake.in package/CudaSimConfig.cmake @ONLY)
write_basic_package_version_file(package/CudaSimConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS cudasim EXPORT CudaSimTargets DESTINATION lib COMPONENT simulator)
install(EXPORT CudaSimTargets DESTINATION ${package} COMPONENT simulator)
install(FILES cmake/simulated_program.cmake "${CMAKE_BINARY_DIR}/package/CudaSimConfig.cmake"
              "${CMAKE_BINARY_DIR}/package/CudaSimConfigVersion.cmake"
        DESTINATION ${package} COMPONENT simulator)
install(FILES LICENSE DESTINATION share/doc/cuda-lessons COMPONENT simulator)

# The rest keeps the checkout's shape, so that scripts/run and the lessons' includes work unchanged.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME lessons)
set(home lib/cuda-lessons)
get_property(programs GLOBAL PROPERTY LESSON_PROGRAMS)
foreach(mode IN LISTS TEST_MODES)
  list(TRANSFORM programs PREPEND ${mode}- OUTPUT_VARIABLE targets)
  set_target_properties(${targets} PROPERTIES INSTALL_RPATH "$ORIGIN/../.."
                        INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${targets} DESTINATION ${home}/bin)
endforeach()
install(TARGETS lesson_flags DESTINATION ${home})
install(PROGRAMS "${GPU_PROBE}" DESTINATION ${home})
install(DIRECTORY lessons docs common DESTINATION ${home} USE_SOURCE_PERMISSIONS
        REGEX "/(CMakeLists\\.txt|lesson\\.cmake|__pycache__|a\\.out)$" EXCLUDE)

install(TARGETS cudasim_tool_hook DESTINATION ${home}/hook)
foreach(name IN LISTS stand_ins)
  install(TARGETS cudasim_${name} DESTINATION lib)
endforeach()

install(PROGRAMS scripts/run scripts/sim scripts/chat DESTINATION ${home}/scripts)
install(FILES scripts/lib/basics.sh scripts/lib/nvidia_libraries.sh scripts/lib/own_file.sh
              scripts/lib/simulator_flags.sh DESTINATION ${home}/scripts/lib)
install(DIRECTORY scripts/lib/sim DESTINATION ${home}/scripts/lib USE_SOURCE_PERMISSIONS
        PATTERN *.cpp EXCLUDE)
install(FILES scripts/lib/installed.sh DESTINATION ${home}/scripts/lib RENAME setup.sh)
file(CREATE_LINK ../${home}/scripts/run "${CMAKE_BINARY_DIR}/package/cuda-lessons" SYMBOLIC)
install(FILES "${CMAKE_BINARY_DIR}/package/cuda-lessons" DESTINATION bin)

write_setting(needs-avx2 "$<BOOL:${CUDASIM_AVX2}>")
write_setting(oldest-gpu ${oldest})
foreach(name sim-flags cards stand-ins cuda-major needs-avx2 oldest-gpu)
  install(FILES "${CMAKE_BINARY_DIR}/settings/${name}" DESTINATION ${home}/settings)
endforeach()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME
    cuda-lessons-${PROJECT_VERSION}-cuda${CUDAToolkit_VERSION_MAJOR}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY "${CMAKE_BINARY_DIR}")
include(CPack)
