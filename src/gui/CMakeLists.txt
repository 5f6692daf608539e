set(CMAKE_AUTOMOC ON)
set(CMAKE_AUTOUIC ON)
set(CMAKE_AUTORCC ON)
set(CMAKE_AUTOUIC_SEARCH_PATHS ${PROJECT_SOURCE_DIR}/ui)
bubblescope_library(gui PUBLIC charts)
target_sources(gui PRIVATE ${PROJECT_SOURCE_DIR}/resources/window.qrc)
bubblescope_optimise_lightly(gui)

file(GLOB manual_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
     ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/docs/images/*)
qt_add_resources(gui manual PREFIX /manual BASE ${PROJECT_SOURCE_DIR} FILES ${manual_files})
