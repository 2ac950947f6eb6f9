find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  # Else libvips would get its zlib and the like from .toolchain, not from where it was built.
  pkg_check_modules(VIPS QUIET NO_CMAKE_PATH IMPORTED_TARGET vips-cpp>=8.12)
endif()

# What pkg-config finds may be of no use. conda-forge's libvips comes without GLib's headers, and
# its compiler cannot use the system's libvips.
foreach(folder IN LISTS VIPS_INCLUDE_DIRS)
  if(NOT EXISTS "${folder}")
    set(VIPS_FOUND OFF)
  endif()
endforeach()
if(VIPS_FOUND)
  try_compile(VIPS_USABLE SOURCE_FROM_CONTENT vips.cpp
              "#include <vips/vips8>\nint main() { vips::VImage::black(1, 1); }"
              LINK_LIBRARIES PkgConfig::VIPS NO_CACHE)
endif()

if(VIPS_USABLE)
  add_library(image_file OBJECT "${LESSON_DIR}/image_file.cpp")
  target_link_libraries(image_file PUBLIC PkgConfig::VIPS)
  add_lesson(VENDOR_LIBRARIES CUDA::nppif CUDA::nppc LIBRARIES image_file)
  if(BUILD_TESTING)
    add_executable(image_file_test "${LESSON_DIR}/image_file_test.cpp")
    target_link_libraries(image_file_test PRIVATE image_file GTest::gmock_main)
    add_test(NAME ${LESSON}.sim.image-files COMMAND image_file_test)
    set_tests_properties(${LESSON}.sim.image-files PROPERTIES LABELS sim
                         ENVIRONMENT "LESSON=$<TARGET_FILE:sim-${LESSON}>")
  endif()
else()
  add_lesson(VENDOR_LIBRARIES CUDA::nppif CUDA::nppc)
  add_skipped_test(image-files "Images need libvips, from where the compiler came: apt or conda")
endif()
