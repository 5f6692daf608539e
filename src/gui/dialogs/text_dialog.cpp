#include "gui/dialogs/text_dialog.h"

#include <QBoxLayout>
#include <QDialog>
#include <QDialogButtonBox>
#include <QPushButton>
#include <QTextBrowser>

namespace bubblescope {

void showTextDialog(QWidget* window, const QString& objectName, const QString& title, QSize size, QTextBrowser* text,
                    QPushButton* furtherButton) {
    auto* dialog = new QDialog(window);
    dialog->setObjectName(objectName);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(title);
    text->setAccessibleName(title);
    auto* column = new QVBoxLayout(dialog);
    column->addWidget(text);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close, dialog);
    if (furtherButton != nullptr) {
        buttons->addButton(furtherButton, QDialogButtonBox::ResetRole);
    }
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    column->addWidget(buttons);
    dialog->resize(size);
    dialog->show();
}

} // namespace bubblescope
