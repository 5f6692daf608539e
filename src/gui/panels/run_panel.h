#pragma once

#include "gui/document/result_tab.h"
#include "optimize/search/search.h"

#include <QWidget>

namespace Ui {
class RunPanel;
}

namespace bubblescope {

/// From a short form to plans that launch, and on to a launch file and a budget page.
class RunPanel : public QWidget {
    Q_OBJECT
public:
    explicit RunPanel(Document& document, QWidget* parent = nullptr);
    ~RunPanel() override;

    void findPlans();

signals:
    void configRequested();

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void showPlans(SearchResult result, const std::vector<double>& steadiness);
    void openChosen();
    void saveLaunchFile();
    void saveBudgetPage();

    std::unique_ptr<Ui::RunPanel> m_ui;
    Document& m_document;
    ResultTab m_tab;
    Scenario m_planned;
    SearchResult m_result;
    std::optional<Scenario> m_opened; ///< The chosen plan, as its tab had it. The outputs are of this.
};

} // namespace bubblescope
