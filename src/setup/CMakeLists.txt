bubblescope_library(setup PUBLIC frameworks)
