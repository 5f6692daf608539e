bubblescope_library(report PUBLIC optimize)
