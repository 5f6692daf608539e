bubblescope_library(evaluate PUBLIC estimate synthesize trace)
