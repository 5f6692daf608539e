cmake_minimum_required(VERSION 3.25)
project(Bubblescope VERSION 2.0.0 LANGUAGES CXX
        DESCRIPTION "Pipeline simulator and estimator for distributed training")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# A library need not wait for those below it.
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)
set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# No object file names the checkout, so a compiler cache serves every clone.
add_compile_options($<$<CXX_COMPILER_ID:GNU,Clang>:-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=>)

option(BUILD_TESTING "Build the tests" ON)
option(BUBBLESCOPE_WINDOW "Build the window; without it the binary has the commands only" ON)
option(BUBBLESCOPE_FUZZ "Build the libFuzzer targets, and everything with sanitizers; needs clang" OFF)
if(BUBBLESCOPE_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=undefined)
    add_link_options(-fsanitize=address,undefined)
endif()

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets PrintSupport Svg)
find_package(QCustomPlotQt6 REQUIRED)

include(packaging/cmake/Targets.cmake)
add_subdirectory(src)
if(BUBBLESCOPE_FUZZ)
    add_subdirectory(tests/fuzz)
endif()
include(packaging/cmake/Install.cmake)
if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
