#pragma once

#include <QSize>
#include <QString>

class QPushButton;
class QTextBrowser;
class QWidget;

namespace bubblescope {

/// Opens a text beside the window, with a Close button and perhaps one more. The dialog takes over both widgets.
void showTextDialog(QWidget* window, const QString& objectName, const QString& title, QSize size, QTextBrowser* text,
                    QPushButton* furtherButton = nullptr);

} // namespace bubblescope
