bubblescope_library(estimate PUBLIC setup simulate)
