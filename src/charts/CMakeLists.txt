set(CMAKE_AUTOMOC ON)
bubblescope_library(charts PUBLIC project Qt6::Widgets Qt6::PrintSupport Qt6::Svg QCustomPlotQt6::QCustomPlotQt6)
