bubblescope_library(model PUBLIC graph)
