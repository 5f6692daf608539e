#pragma once

class QWidget;

namespace bubblescope {

/// Opens the manual, whose pages are compiled into the program.
void showManual(QWidget* window);

} // namespace bubblescope
