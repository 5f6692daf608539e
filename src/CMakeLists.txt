foreach(folder base scenario schedule simulate synthesize cluster graph estimate evaluate optimize formats charts cli)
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
