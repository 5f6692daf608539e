#include "gui/shell/notice_bar.h"

#include "gui/shell/theme.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QToolButton>

namespace bubblescope {

NoticeBar::NoticeBar(QWidget* parent) : QWidget(parent) {
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(1);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
}

void NoticeBar::post(const Notice& notice) {
    withdraw(notice.topic);
    auto* frame = new QFrame(this);
    frame->setObjectName(notice.topic);
    frame->setProperty("role", notice.failure ? "failure" : "notice");
    auto* row = new QHBoxLayout(frame);
    row->setContentsMargins(16, 4, 8, 4);

    auto* label = new QLabel(frame);
    label->setTextFormat(Qt::PlainText);
    label->setText(notice.text);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setMinimumWidth(1);
    row->addWidget(label, 1);

    const auto offer = [&](QAbstractButton* button, const std::function<void()>& act) {
        row->addWidget(button);
        connect(button, &QAbstractButton::clicked, this, [this, topic = notice.topic, act] {
            withdraw(topic);
            act();
        });
    };
    for (const NoticeChoice& choice : notice.choices) {
        offer(new QPushButton(choice.text, frame), choice.act);
    }
    auto* dismiss = new QToolButton(frame);
    dismiss->setIcon(iconNamed("close"));
    dismiss->setToolTip(tr("Dismiss"));
    dismiss->setAccessibleName(tr("Dismiss"));
    offer(dismiss, [] {});
    layout()->addWidget(frame);
    frame->show();
}

void NoticeBar::withdraw(const QString& topic) {
    if (auto* frame = findChild<QFrame*>(topic, Qt::FindDirectChildrenOnly)) {
        frame->setObjectName({});
        frame->hide();
        frame->deleteLater();
    }
}

} // namespace bubblescope
