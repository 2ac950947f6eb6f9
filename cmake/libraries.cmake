# CLI11 and GoogleTest: the installed ones, or else a download.
include(FetchContent)

FetchContent_Declare(CLI11 SYSTEM
  GIT_REPOSITORY https://github.com/CLIUtils/CLI11.git GIT_TAG v2.5.0 GIT_SHALLOW ON
  FIND_PACKAGE_ARGS 2 CONFIG)
FetchContent_MakeAvailable(CLI11)

if(BUILD_TESTING)
  set(INSTALL_GTEST OFF)
  FetchContent_Declare(GTest SYSTEM
    GIT_REPOSITORY https://github.com/google/googletest.git GIT_TAG v1.15.2 GIT_SHALLOW ON
    FIND_PACKAGE_ARGS CONFIG)
  FetchContent_MakeAvailable(GTest)
  include(GoogleTest)
endif()
