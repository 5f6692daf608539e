# Each folder uses only those before it, which .ci/folders checks.
set(core_folders base syntax scenario schedule cluster graph model frameworks setup simulate synthesize estimate
    trace evaluate replay optimize report project)
set(core_folders ${core_folders} PARENT_SCOPE)
foreach(folder ${core_folders} charts cli)
    add_subdirectory(${folder})
endforeach()

add_executable(bubblescope main.cpp)
target_link_libraries(bubblescope PRIVATE cli)
set_target_properties(bubblescope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
bubblescope_warn(bubblescope)

if(BUBBLESCOPE_WINDOW)
    add_subdirectory(gui)
    target_link_libraries(bubblescope PRIVATE gui)
    target_compile_definitions(bubblescope PRIVATE BUBBLESCOPE_WINDOW)
endif()
