#pragma once

#include "base/diagnostic.h"

#include <QString>

class QLabel;
class QWidget;

// Qt takes text that looks like markup for markup. Names and messages go through these so that they stay text.
namespace bubblescope {

/// A label that never reads markup, with a role from the style sheet.
QLabel* plainLabel(QWidget* parent, const char* role = "");

/// For a tooltip, which also makes it wrap.
QString asToolTip(const QString& text);

/// For a tab, a menu item or a button, where & marks a mnemonic and a line break has no room.
QString asCaption(const QString& text);

/// For a step of undo, which the Edit menu shows.
QString asStepName(const QString& text);

/// A message that was written to follow a key, for showing by itself.
QString sentenceOf(const std::string& message);
/// Such a message may lack its subject: "is missing".
QString sentenceAbout(const QString& subject, const std::string& message);
/// With its key, if it has one.
QString sentenceOf(const Diagnostic& diagnostic);

} // namespace bubblescope
