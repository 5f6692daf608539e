#pragma once

#include <QWidget>

class QMenuBar;

namespace bubblescope {

/// The menu commands that match what is typed in the filter, as links.
class CommandMatches : public QWidget {
    Q_OBJECT

public:
    CommandMatches(const QMenuBar& menus, QWidget* parent);

    /// False if there is none.
    bool showMatches(const QString& filter);
    void runFirst();

signals:
    void chosen();

private:
    void addMatches(const QList<QAction*>& actions, const QString& menus, const QStringList& words);

    const QMenuBar& m_menus;
    QString m_filter;
};

} // namespace bubblescope
