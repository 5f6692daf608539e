#include "gui/document/result_files.h"

#include "gui/dialogs/file_dialogs.h"
#include "setup/pricing_gaps.h"
#include "syntax/atomic_write.h"
#include "trace/trace_export.h"

#include <QFileInfo>
#include <QWidget>

namespace bubblescope {

void saveText(Document& document, QWidget* parent, OutputKind kind, const QString& title, const QString& suffix,
              const std::function<std::string()>& text) {
    const QString path = askWhereToSave(parent, kind, title, document.title(document.current()), suffix);
    if (path.isEmpty()) {
        return;
    }
    const QString name = QFileInfo(path).fileName();
    const auto write = [path, text](const Progress& progress) {
        const std::string content = text();
        progress.throwIfCancelled();
        writeFileAtomically(pathOf(path), content);
        return true;
    };
    document.jobs().run(&document, QObject::tr("Writing %1").arg(name), write,
                        [&document, name](bool /*written*/) { document.announce(QObject::tr("Wrote %1.").arg(name)); });
}

void saveOrder(Document& document, QWidget* parent, OrderCsvForm form) {
    saveText(document, parent, OutputKind::Order, QObject::tr("Order"), "csv",
             [evaluation = document.evaluation(), form] { return orderCsv(*evaluation->order, form); });
}

void saveChromeTrace(Document& document, QWidget* parent) {
    saveText(
        document, parent, OutputKind::Trace, QObject::tr("Chrome trace"), "json", [evaluation = document.evaluation()] {
            return chromeTraceText(evaluation->timeline, titleOf(*evaluation) + leftOutRemark(evaluation->scenario));
        });
}

} // namespace bubblescope
