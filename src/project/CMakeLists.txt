bubblescope_library(project PUBLIC report)
