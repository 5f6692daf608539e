#pragma once

#include "gui/document/document.h"

#include <QTableWidget>

namespace bubblescope {

/// The current scenario's errors and warnings. A click or Enter leads to the entry's field.
class ProblemsPanel : public QTableWidget {
    Q_OBJECT
public:
    explicit ProblemsPanel(Document& document, QWidget* parent = nullptr);

signals:
    void keyChosen(const std::string& key);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void refresh();

    Document& m_document;
    std::optional<Diagnostics> m_shown;
};

} // namespace bubblescope
