#include "charts/common/figures.h"

#include "base/text.h"
#include "charts/common/drawing.h"
#include "evaluate/explanation.h"
#include "evaluate/inference.h"

#include <QObject>

namespace bubblescope {
namespace {

Figure memoryFigure(const Evaluation& evaluation) {
    const Analysis& analysis = evaluation.analysis;
    const Units units = evaluation.costs.units;

    QString note = QObject::tr("on rank %1").arg(analysis.fullestRank());
    if (const auto limit = evaluation.costs.memoryLimit) {
        note += (analysis.fits ? QObject::tr("; fits in %1") : QObject::tr("; does not fit in %1"))
                    .arg(charts::memoryText(*limit, units));
    }
    return {QObject::tr("Peak memory"), charts::memoryText(analysis.peakMemory(), units), note, !analysis.fits};
}

QString whyItDoesNotFit(const Evaluation& evaluation) {
    const int rank = evaluation.analysis.fullestRank();
    const MemoryPeak& peak = evaluation.analysis.ranks[rank].peak;
    const double held = evaluation.costs.ranks[rank].staticMemory.total();
    const PipelineShape& shape = evaluation.layout.shape;
    QString activations = QObject::tr("%1 of activations")
                              .arg(charts::memoryText(std::max(0.0, peak.total - held), evaluation.costs.units));
    // Otherwise what is in flight is pieces of micro-batches.
    if (shape.placement.chunks() == 1 && shape.seqSplits == 1) {
        activations += QObject::tr(" for %1 in flight")
                           .arg(QString::fromStdString(counted(peak.inflight, "micro-batch", "micro-batches")));
    }
    const QString sentence = QObject::tr("Rank %1 runs out of memory: it holds %2").arg(rank).arg(activations);
    return held > 0 ? sentence + QObject::tr(", on top of %1 of weights and other static memory.")
                                     .arg(charts::memoryText(held, evaluation.costs.units))
                    : sentence + '.';
}

QString numberText(double value) {
    return QString::fromStdString(value < 1e5 ? formatNumber(value) : formatCount(value));
}

QString stepTimeNote(const Evaluation& evaluation, const std::optional<Explanation>& explanation) {
    if (!explanation) {
        return evaluation.timeline.units == Units::Physical ? QString() : QObject::tr("in the input's units");
    }
    if (evaluation.timeline.units != Units::Physical) {
        return QObject::tr("a relative score");
    }
    if (explanation->typicalError) {
        return QObject::tr("typical error ±%1%").arg(std::lround(*explanation->typicalError * 100));
    }
    return explanation->measuredRuns == 0 ? QObject::tr("no measured run behind it") : QObject::tr("error not known");
}

void addSpeedFigures(std::vector<Figure>& figures, const Evaluation& evaluation,
                     const std::optional<Explanation>& explanation) {
    const Units units = evaluation.timeline.units;
    const auto inference = inferenceFiguresOf(evaluation.timeline);
    if (inference) {
        figures.push_back({QObject::tr("Latency"), charts::timeText(inference->firstLatency, units),
                           QObject::tr("%1 at most").arg(charts::timeText(inference->longestLatency, units))});
    }
    if (explanation && explanation->throughput) {
        const Throughput& speed = *explanation->throughput;
        const QString item = charts::oneLine(speed.item);
        figures.push_back({QObject::tr("MFU"), charts::percentText(speed.mfu),
                           QObject::tr("HFU %1").arg(charts::percentText(speed.hfu))});
        figures.push_back({QObject::tr("Throughput"), numberText(speed.itemsPerSecondPerDevice),
                           QObject::tr("%1s/s per device").arg(item)});
        if (speed.days) {
            figures.push_back(
                {QObject::tr("Whole run"), QObject::tr("%1 days").arg(numberText(*speed.days)),
                 QObject::tr("for %1 %2s").arg(numberText(*evaluation.scenario.training.tokenBudget), item)});
        }
    } else if (inference) {
        figures.push_back(
            {QObject::tr("Throughput"), numberText(inference->throughput),
             units == Units::Physical ? QObject::tr("micro-batches/s") : QObject::tr("micro-batches per unit")});
    }
}

} // namespace

std::vector<Figure> headlineFigures(const Evaluation& evaluation) {
    if (evaluation.deadlock) {
        return {{QObject::tr("Step time"), QObject::tr("Deadlock"), QObject::tr("the step never ends"), true}};
    }
    const Analysis& analysis = evaluation.analysis;
    const Units units = evaluation.timeline.units;
    const std::optional<Explanation> explanation = explain(evaluation);
    std::vector<Figure> figures;
    if (evaluation.measured) {
        const Analysis& measured = evaluation.measured->analysis;
        figures.push_back(
            {QObject::tr("Measured step"), charts::timeText(measured.stepTime, units),
             QObject::tr("bubble %1 of the step").arg(charts::percentText(measured.bubbleShareOfStep()))});
    }
    figures.push_back({evaluation.measured ? QObject::tr("Replayed step") : QObject::tr("Step time"),
                       charts::timeText(analysis.stepTime, units), stepTimeNote(evaluation, explanation)});
    figures.push_back(
        {evaluation.measured ? QObject::tr("Replay's bubble, of the step") : QObject::tr("Bubble, of the step"),
         charts::percentText(analysis.bubbleShareOfStep()),
         QObject::tr("%1 of useful work").arg(charts::percentText(analysis.bubble.total()))});
    if (analysis.peakMemory() > 0) {
        figures.push_back(memoryFigure(evaluation));
    }
    addSpeedFigures(figures, evaluation, explanation);
    return figures;
}

QString setupLine(const Evaluation& evaluation) {
    const Layout& layout = evaluation.layout;
    QStringList parts{QString::fromStdString(std::string(layout.schedule->name)),
                      QString::fromStdString(counted(layout.pp(), "rank"))};
    if (layout.vpp() > 1) {
        parts.back() += QString::fromStdString(" × " + counted(layout.vpp(), "chunk"));
    }
    parts << QString::fromStdString(counted(layout.shape.microbatches, "micro-batch", "micro-batches"));
    if (layout.shape.seqSplits > 1) {
        parts.back() += QObject::tr(" in %1 parts").arg(layout.shape.seqSplits);
    }
    if (layout.shape.forwardOnly) {
        parts << QObject::tr("inference");
    }
    for (const auto& [axis, size] :
         {std::pair{"dp", layout.dp}, {"tp", layout.tp}, {"cp", layout.cp}, {"ep", layout.ep}}) {
        if (size > 1) {
            parts << QStringLiteral("%1 %2").arg(axis).arg(size);
        }
    }
    if (layout.devices() > layout.pp()) {
        parts << QString::fromStdString(counted(layout.devices(), "device"));
    }
    if (const auto explanation = explain(evaluation)) {
        parts << charts::oneLine(explanation->device);
    }
    return parts.join(QStringLiteral(" · "));
}

QString verdictOf(const Evaluation& evaluation) {
    if (evaluation.deadlock) {
        return QString::fromStdString(evaluation.deadlock->description());
    }
    const QString loss = QString::fromStdString(biggestLoss(evaluation.analysis, evaluation.timeline.units));
    return evaluation.analysis.fits ? loss : whyItDoesNotFit(evaluation) + ' ' + loss;
}

} // namespace bubblescope
