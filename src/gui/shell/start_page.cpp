#include "gui/shell/start_page.h"

#include "gui/shell/example_card.h"
#include "gui/shell/recent_files.h"
#include "gui/shell/theme.h"
#include "gui/widgets/plain_text.h"
#include "ui_start_page.h"

namespace bubblescope {
namespace {

constexpr int startPageColumns = 4;

} // namespace

StartPage::StartPage(QWidget* parent) : QWidget(parent), m_ui(std::make_unique<Ui::StartPage>()) {
    m_ui->setupUi(this);
    m_ui->logo->setPixmap(iconNamed("bubblescope").pixmap(64));
    connect(m_ui->openButton, &QPushButton::clicked, this, &StartPage::openRequested);
    connect(m_ui->newModelButton, &QPushButton::clicked, this, &StartPage::planRequested);
    connect(m_ui->newTimesButton, &QPushButton::clicked, this, &StartPage::timesRequested);
    int place = 0;
    for (const Example& example : examples()) {
        auto* card = new ExampleCard(example, this);
        m_ui->exampleGrid->addWidget(card, place / startPageColumns, place % startPageColumns);
        connect(card, &QPushButton::clicked, this, [this, example] { emit exampleChosen(example); });
        ++place;
    }
    for (int column = 0; column < startPageColumns; ++column) {
        m_ui->exampleGrid->setColumnStretch(column, 1);
        m_ui->recentGrid->setColumnStretch(column, 1);
    }
}

StartPage::~StartPage() = default;

void StartPage::showEvent(QShowEvent* /*event*/) {
    qDeleteAll(m_ui->recentArea->findChildren<QPushButton*>());
    int place = 0;
    for (const QStringList& paths : recentFiles()) {
        const int room = m_ui->content->maximumWidth() / startPageColumns - 30;
        auto* link = new QPushButton(asCaption(fontMetrics().elidedText(namesOf(paths), Qt::ElideMiddle, room)));
        link->setProperty("role", "link");
        link->setToolTip(asToolTip(paths.join('\n')));
        m_ui->recentGrid->addWidget(link, place / startPageColumns, place % startPageColumns);
        connect(link, &QPushButton::clicked, this, [this, paths] { emit filesChosen(paths); });
        ++place;
    }
    m_ui->recentArea->setVisible(place > 0);
}

} // namespace bubblescope
