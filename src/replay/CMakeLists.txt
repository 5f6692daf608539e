bubblescope_library(replay PUBLIC evaluate)
