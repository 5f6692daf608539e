#pragma once

#include "charts/interaction/timeline_controller.h"

namespace bubblescope::charts {

using ClusterChange = std::function<void(Cluster&)>;

/// Asks how slow a rank or its link is, or which device it has, and tells whoever owns the scenario what to change.
class RankEditor : public QObject {
    Q_OBJECT

public:
    explicit RankEditor(TimelineController& controller) : m_controller(controller) {}

    void slowRank();
    void slowLink();
    void chooseDevice();
    void makeAlike();

signals:
    void changed(const bubblescope::charts::ClusterChange& change, const QString& undoText);
    void refused(const QString& reason);

private:
    /// That of the selection, or else under the pointer. Says why if there is none.
    std::optional<int> chosenRank();
    void askForFactor(std::vector<double> Cluster::*member, const QString& title, const QString& question);

    TimelineController& m_controller;
};

} // namespace bubblescope::charts
