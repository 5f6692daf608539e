find_package(ZLIB REQUIRED)
bubblescope_library(trace PUBLIC simulate PRIVATE ZLIB::ZLIB)
