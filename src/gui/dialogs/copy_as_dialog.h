#pragma once

#include "gui/document/document.h"
#include "project/exporting.h"

class QWidget;

namespace bubblescope {

/// Puts the current scenario on the clipboard in a framework's terms, and shows it with what that framework cannot
/// express.
void copyAsFramework(Document& document, const ExportDialect& dialect, QWidget* window);

} // namespace bubblescope
