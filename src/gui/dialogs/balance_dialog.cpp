#include "gui/dialogs/balance_dialog.h"

#include "gui/document/result_tab.h"
#include "optimize/balance/balance.h"
#include "ui_balance_dialog.h"

#include <QPushButton>

namespace bubblescope {

void askAndBalance(Document& document, QWidget* window) {
    QDialog dialog(window);
    Ui::BalanceDialog form;
    form.setupUi(&dialog);
    form.buttons->button(QDialogButtonBox::Ok)->setText(QObject::tr("Balance"));
    // The form lists the targets in the order of PlanTarget.
    form.target->setCurrentIndex(static_cast<int>(planTargetOf(document.scenario())));
    QObject::connect(form.buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(form.buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    if (dialog.exec() != QDialog::Accepted) {
        return;
    }
    const auto target = static_cast<PlanTarget>(form.target->currentIndex());
    const double effort = form.effort->currentIndex() == 0 ? 1 : 10;
    const auto work = [scenario = document.scenario(), target, effort](const Progress& progress) {
        return balance(scenario, {.target = target, .effort = effort, .progress = progress});
    };
    document.jobs().run(window, QObject::tr("Balancing"), work,
                        [&document, original = document.scenario(),
                         title = document.title(document.current())](const BalanceResult& result) {
                            ResultTab(document).open(result.scenario, original, QObject::tr("%1, balanced").arg(title),
                                                     withDiagnostics(result.summary(), result.diagnostics));
                        });
}

} // namespace bubblescope
