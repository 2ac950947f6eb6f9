# The target image_file, which reads and writes images, where libvips can be used.
set(WHY_NO_IMAGES "Images need libvips, from where the compiler came: apt or conda")
if(SANITIZE MATCHES thread)
  set(WHY_NO_IMAGES "ThreadSanitizer cannot see the locks of libvips's threads")
  return()
endif()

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
  add_library(image_file OBJECT "${PROJECT_SOURCE_DIR}/common/image_file.cpp")
  target_link_libraries(image_file PUBLIC PkgConfig::VIPS)
endif()
