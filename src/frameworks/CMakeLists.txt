bubblescope_library(frameworks PUBLIC model schedule)
