#pragma once

#include "gui/shell/examples.h"

#include <QWidget>

#include <memory>

namespace Ui {
class StartPage;
}

namespace bubblescope {

/// What the window offers while no project is open.
class StartPage : public QWidget {
    Q_OBJECT
public:
    explicit StartPage(QWidget* parent = nullptr);
    ~StartPage() override;

signals:
    void openRequested();
    void planRequested();
    void timesRequested();
    void filesChosen(const QStringList& paths);
    void exampleChosen(const bubblescope::Example& example);

protected:
    void showEvent(QShowEvent* event) override;

private:
    std::unique_ptr<Ui::StartPage> m_ui;
};

} // namespace bubblescope
