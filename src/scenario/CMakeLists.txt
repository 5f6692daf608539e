bubblescope_library(scenario PUBLIC syntax)
