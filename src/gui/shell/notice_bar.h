#pragma once

#include <QWidget>

#include <functional>
#include <vector>

namespace bubblescope {

struct NoticeChoice {
    QString text;
    std::function<void()> act;
};

struct Notice {
    QString topic; ///< A notice replaces the earlier one on its topic.
    QString text;  ///< Plain text.
    std::vector<NoticeChoice> choices;
    bool failure = false;
};

/// Messages and questions that do not interrupt, stacked above the chart.
class NoticeBar : public QWidget {
    Q_OBJECT
public:
    /// The topic of what has just been done, which lapses with the next edit.
    static inline const QString news = QStringLiteral("news");

    explicit NoticeBar(QWidget* parent = nullptr);

    void post(const Notice& notice);
    void postFailure(const QString& text) { post({.topic = news, .text = text, .failure = true}); }
    void withdraw(const QString& topic);
};

} // namespace bubblescope
