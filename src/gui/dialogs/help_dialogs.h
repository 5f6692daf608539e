#pragma once

class QMainWindow;

namespace bubblescope {

/// Lists the shortcut of every action of the window, so the list cannot fall out of date.
void showShortcuts(QMainWindow* window);
void showAbout(QMainWindow* window);

} // namespace bubblescope
