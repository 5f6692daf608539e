find_package(CLI11 REQUIRED)
bubblescope_library(cli PUBLIC project PRIVATE charts CLI11::CLI11)
bubblescope_optimise_lightly(cli)
