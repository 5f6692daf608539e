bubblescope_library(estimate PUBLIC frameworks simulate)
