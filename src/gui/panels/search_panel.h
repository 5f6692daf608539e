#pragma once

#include "charts/common/palette.h"
#include "charts/common/table_model.h"
#include "gui/document/result_tab.h"
#include "optimize/search/search.h"

#include <QWidget>

namespace Ui {
class SearchPanel;
}

namespace bubblescope {

/// Ranks the parallel layouts of the current scenario's model and cluster. A click on a result opens it.
class SearchPanel : public QWidget {
    Q_OBJECT
public:
    explicit SearchPanel(Document& document, QWidget* parent = nullptr);
    ~SearchPanel() override;

    void start();
    void setChartPalette(const Palette& colours);

signals:
    /// The user wants to edit the setting, which is in the Setup panel.
    void keyChosen(const std::string& key);

private:
    void restore();
    /// `searched` is the scenario that the work starts from.
    void run(const Scenario& searched, const std::function<SearchResult(const Progress&)>& work, bool isNew);
    [[nodiscard]] bool isOfOpenSettings() const;
    void showProgress();
    void showResult(SearchResult result);
    void openLayout(int index);

    Document& m_document;
    std::unique_ptr<Ui::SearchPanel> m_ui;
    ResultTab m_tab;
    Scenario m_searched;
    SearchResult m_result;
    QString m_summary;
};

} // namespace bubblescope
