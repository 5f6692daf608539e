find_path(GLPK_INCLUDE_DIR glpk.h REQUIRED)
find_library(GLPK_LIBRARY glpk REQUIRED)
bubblescope_library(optimize PUBLIC replay PRIVATE ${GLPK_LIBRARY})
target_include_directories(optimize SYSTEM PRIVATE ${GLPK_INCLUDE_DIR})
