function(bubblescope_warn target)
    if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
        target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wnon-virtual-dtor
                               -Wno-missing-field-initializers)
    endif()
    # GCC 12 reports this inside the standard library for temporaries that are fully initialised.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
    # GCC 13 and later take a reference that a temporary view hands out for one into the view.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-dangling-reference>)
endfunction()

# One static library for the calling folder. Its link line is what keeps dependencies pointing one way.
function(bubblescope_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
    add_library(${name} STATIC CMakeLists.txt ${sources})
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
    bubblescope_warn(${name})
endfunction()

# For code that is never hot, where further optimising only lengthens the build.
function(bubblescope_optimise_lightly target)
    target_compile_options(${target} PRIVATE $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang>>:-O1>)
endfunction()

# Compiles the JSON files and scripts under resources/ into the target, so that the Qt-free core can read its presets.
function(bubblescope_embed_resources target)
    set(root ${PROJECT_SOURCE_DIR}/resources)
    file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${root} ${root}/*.json ${root}/*.js)
    set(entries "")
    foreach(name IN LISTS names)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${root}/${name})
        file(READ ${root}/${name} content)
        string(APPEND entries "{\"${name}\", R\"resource(${content})resource\"},\n")
    endforeach()
    file(CONFIGURE OUTPUT embedded_resources.inc CONTENT "@entries@" @ONLY)
    target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-Wno-overlength-strings>)
endfunction()
