#include "charts/interaction/rank_editor.h"

#include "base/resources.h"

#include <QInputDialog>

namespace bubblescope::charts {

std::optional<int> RankEditor::chosenRank() {
    const Scene& scene = m_controller.scene();
    const Target& target = scene.selected.kind == Target::Kind::None ? scene.hovered : scene.selected;
    if (!scene.editable || scene.dimmed || scene.tracks.empty()) {
        emit refused(tr("This chart cannot be edited now."));
    } else if (target.kind == Target::Kind::None || target.rank < 0 ||
               target.rank >= scene.tracks[scene.subject()].evaluation().layout.pp()) {
        emit refused(tr("Select a rank or one of its blocks first."));
    } else {
        return target.rank;
    }
    return std::nullopt;
}

void RankEditor::askForFactor(std::vector<double> Cluster::*member, const QString& title, const QString& question) {
    const auto rank = chosenRank();
    if (!rank) {
        return;
    }
    const Evaluation& shown = m_controller.scene().tracks[m_controller.scene().subject()].evaluation();
    std::vector<double> factors = shown.scenario.cluster.*member;
    factors.resize(shown.layout.pp(), 1);
    bool accepted = false;
    factors[*rank] =
        QInputDialog::getDouble(&m_controller.canvas(), title, question.arg(*rank),
                                factors[*rank] == 1 ? 1.2 : factors[*rank], 0.01, 100, 2, &accepted, {}, 0.1);
    if (std::ranges::count(factors, 1.0) == std::ssize(factors)) {
        factors.clear();
    }
    if (accepted) {
        emit changed([member, factors](Cluster& cluster) { cluster.*member = factors; }, title);
    }
}

void RankEditor::slowRank() {
    askForFactor(&Cluster::slowdown, tr("Slow a rank"), tr("Rank %1 computes this many times as long:"));
}

void RankEditor::slowLink() {
    askForFactor(&Cluster::linkSlowdown, tr("Slow a link"),
                 tr("Transfers between rank %1 and the next take this many times as long:"));
}

void RankEditor::chooseDevice() {
    const auto rank = chosenRank();
    if (!rank) {
        return;
    }
    const Evaluation& shown = m_controller.scene().tracks[m_controller.scene().subject()].evaluation();
    std::vector<std::string> presets = shown.scenario.cluster.devicePerRank;
    if (!shown.profile || !shown.profile->estimate || (presets.empty() && !shown.scenario.cluster.device)) {
        emit refused(tr("Another device needs a model on a preset device. With given times, slow the rank instead."));
        return;
    }
    presets.resize(shown.layout.pp(), shown.scenario.cluster.device.value_or(""));
    QStringList names;
    std::ranges::transform(resourceNames("devices"), std::back_inserter(names), QString::fromStdString);
    const int current = static_cast<int>(names.indexOf(QString::fromStdString(presets[*rank])));
    bool accepted = false;
    presets[*rank] = QInputDialog::getItem(&m_controller.canvas(), tr("Choose a rank's device"),
                                           tr("The device of rank %1:").arg(*rank), names, current, false, &accepted)
                         .toStdString();
    if (accepted) {
        emit changed([presets](Cluster& cluster) { cluster.devicePerRank = presets; }, tr("Choose a rank's device"));
    }
}

void RankEditor::makeAlike() {
    emit changed(
        [](Cluster& cluster) {
            if (!cluster.device && !cluster.devicePerRank.empty()) {
                cluster.device = cluster.devicePerRank.front();
            }
            cluster.slowdown.clear();
            cluster.linkSlowdown.clear();
            cluster.devicePerRank.clear();
        },
        tr("Make all ranks alike"));
}

} // namespace bubblescope::charts
