#include "gui/panels/cluster_fusion.h"

#include "scenario/scenario_json.h"
#include "ui_cluster_fusion.h"

#include <QClipboard>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace bubblescope {

ClusterFusion::ClusterFusion(Document& document, QWidget* parent)
    : QWidget(parent), m_ui(std::make_unique<Ui::ClusterFusion>()), m_document(document) {
    m_ui->setupUi(this);
    m_ui->indices->bind(document);
    m_ui->sizes->bind(document);
    connect(&document, &Document::problemsChanged, this, &ClusterFusion::refresh);
    connect(m_ui->suggest, &QPushButton::clicked, this, &ClusterFusion::suggest);
    connect(m_ui->apply, &QPushButton::clicked, this, [this] {
        m_advised = withFusion(m_document.scenario(), *m_advice);
        m_document.replace(*m_advised, tr("Apply the suggested buckets"));
    });
    connect(m_ui->copy, &QPushButton::clicked, this, [this] {
        QGuiApplication::clipboard()->setText(QString::fromStdString(m_advice->exported));
        m_document.announce(tr("Copied: %1").arg(QString::fromStdString(m_advice->exported)));
    });
}

ClusterFusion::~ClusterFusion() = default;

void ClusterFusion::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void ClusterFusion::refresh() {
    if (!isVisible()) {
        return;
    }
    const Json settings = writeSettings(m_document.scenario());
    m_ui->indices->refresh(settings, m_document.problems());
    m_ui->sizes->refresh(settings, m_document.problems());
    const auto evaluation = m_document.evaluation();
    const bool hasAdvice = m_advice && m_advised == m_document.scenario();
    m_ui->advice->setText(evaluation ? adviceText(*evaluation) : QString());
    m_ui->suggest->setEnabled(evaluation != nullptr);
    m_ui->apply->setEnabled(hasAdvice && evaluation && m_advice->stepTime < evaluation->analysis.stepTime);
    m_ui->copy->setEnabled(hasAdvice);
}

QString ClusterFusion::adviceText(const Evaluation& evaluation) const {
    const auto timeText = [&](double time) { return QString::fromStdString(formatTime(time, evaluation.costs.units)); };
    const auto& ranks = evaluation.timeline.ranks;
    const auto last = std::ranges::max_element(ranks, {}, &RankLanes::heldUntil);
    QString now =
        tr("The rank that finishes last exposes %1 of gradient reduction.").arg(timeText(last->timeIn(LaneRole::Hold)));
    if (m_advised != evaluation.scenario) {
        return now;
    }
    if (!m_advice) {
        return tr(
            "This scenario does not reduce its gradients once a step between replicas, so there is nothing to split.");
    }
    const QString buckets = QString::fromStdString(fmt::format("{}", fmt::join(m_advice->indices, ", ")));
    if (m_advice->stepTime >= evaluation.analysis.stepTime) {
        return tr("%1 The best split into at most eight buckets ends at gradients %2, and gains nothing more.")
            .arg(now, buckets);
    }
    return tr("%1 Buckets that end at gradients %2, reduced beside the backward, shorten the step by %3.")
        .arg(now, buckets, timeText(evaluation.analysis.stepTime - m_advice->stepTime));
}

void ClusterFusion::suggest() {
    const auto evaluation = m_document.evaluation();
    m_document.jobs().run(
        this, tr("Splitting the gradients"),
        [evaluation](const Progress& /*progress*/) { return suggestFusion(*evaluation); },
        [this, evaluation](std::optional<FusionAdvice> advice) {
            m_advised = evaluation->scenario;
            m_advice = std::move(advice);
            refresh();
        });
}

} // namespace bubblescope
