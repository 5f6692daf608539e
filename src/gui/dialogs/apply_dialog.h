#pragma once

class QWidget;

namespace bubblescope {

class Document;

/// Shows what the current plan would change in the scenario's own launch file, or in one that the user chooses, and
/// offers to write it.
void applyToFile(Document& document, QWidget* window);

} // namespace bubblescope
