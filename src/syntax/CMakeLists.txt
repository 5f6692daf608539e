find_package(yaml-cpp REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
bubblescope_library(syntax PUBLIC base PRIVATE yaml-cpp tomlplusplus::tomlplusplus ZLIB::ZLIB)
