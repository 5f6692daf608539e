find_package(yaml-cpp REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(Iconv REQUIRED)
find_package(ZLIB REQUIRED)
find_path(DTL_INCLUDE_DIR dtl/dtl.hpp REQUIRED)
bubblescope_library(syntax PUBLIC base PRIVATE yaml-cpp tomlplusplus::tomlplusplus Iconv::Iconv ZLIB::ZLIB)
target_include_directories(syntax SYSTEM PRIVATE ${DTL_INCLUDE_DIR})
# A function of dtl that nothing calls does not compile, which GCC 15 and later notice.
target_compile_options(syntax PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-template-body>)
