#include "gui/dialogs/balance_dialog.h"

#include "frameworks/registry.h"
#include "gui/document/result_tab.h"
#include "optimize/balance/balance.h"
#include "optimize/target.h"
#include "ui_balance_dialog.h"

#include <QPushButton>

namespace bubblescope {

void askAndBalance(Document& document, QWidget* window) {
    QDialog dialog(window);
    Ui::BalanceDialog form;
    form.setupUi(&dialog);
    form.buttons->button(QDialogButtonBox::Ok)->setText(QObject::tr("Balance"));
    const Scenario usual = withFrameworkNamed(document.scenario());
    for (const Framework* framework : frameworks()) {
        form.target->addItem(QObject::tr("What %1 launches").arg(QString::fromUtf8(framework->name)));
        if (usual.training.framework == framework->name) {
            form.target->setCurrentIndex(form.target->count() - 1);
        }
    }
    QObject::connect(form.buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(form.buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    if (dialog.exec() != QDialog::Accepted) {
        return;
    }
    const Framework* target = form.target->currentIndex() > 0 ? frameworks()[form.target->currentIndex() - 1] : nullptr;
    const double effort = form.effort->currentIndex() == 0 ? 1 : 10;
    const Scenario named = target == frameworkOf(usual) ? usual : withFrameworkNamed(document.scenario(), target);
    const auto work = [scenario = target == nullptr ? document.scenario() : named, target,
                       effort](const Progress& progress) {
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
