find_package(Qt6 REQUIRED COMPONENTS Test)

add_library(test_support STATIC support/loading.cpp support/testing.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC project Qt6::Test Qt6::Widgets)
target_compile_definitions(test_support PRIVATE BUBBLESCOPE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_custom_target(core_tests) # Those of the libraries without Qt.

# One executable for each library, and one CTest entry for each *_test.cpp in it.
foreach(library ${core_folders} charts cli gui)
    file(GLOB sources CONFIGURE_DEPENDS ${library}/*.cpp ${library}/*.h)
    if(NOT sources OR NOT TARGET ${library})
        continue()
    endif()
    add_executable(${library}_tests ${sources})
    set_target_properties(${library}_tests PROPERTIES AUTOMOC ON)
    target_link_libraries(${library}_tests PRIVATE ${library} test_support)
    bubblescope_warn(${library}_tests)
    # The tests' own code is not hot, and optimising Qt Test's macros doubles the time to build it.
    target_compile_options(${library}_tests PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
    set(label qt)
    if(library IN_LIST core_folders)
        set(label core)
        add_dependencies(core_tests ${library}_tests)
    endif()
    list(FILTER sources INCLUDE REGEX "_test\\.cpp$")
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM name)
        add_test(NAME ${library}/${name} COMMAND ${library}_tests ${name})
        set_tests_properties(${library}/${name} PROPERTIES TIMEOUT 300 LABELS ${label})
    endforeach()
endforeach()

add_subdirectory(bench)

find_package(SQLite3 REQUIRED)
target_link_libraries(replay_tests PRIVATE ${SQLite3_LIBRARIES})
target_include_directories(replay_tests SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
find_package(CLI11 REQUIRED)
target_link_libraries(cli_tests PRIVATE CLI11::CLI11)
