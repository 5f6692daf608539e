#include "gui/setup/stage_grid_model.h"

#include "charts/common/palette.h"
#include "gui/setup/layer_strip.h"
#include "gui/setup/setting_text.h"
#include "gui/shell/theme.h"
#include "gui/widgets/plain_text.h"
#include "project/editing.h"
#include "scenario/layering.h"
#include "scenario/schema.h"

#include <QGuiApplication>
#include <QPalette>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace bubblescope {
namespace {

QColor colourOfLayerKind(int kind) {
    return Palette::of(themeOf(QGuiApplication::palette())).series(kind);
}

} // namespace

StageGridModel::StageGridModel(Document& document, QObject* parent)
    : QAbstractTableModel(parent), m_document(document) {
    connect(&document, &Document::problemsChanged, this, &StageGridModel::refresh);
    refresh();
}

void StageGridModel::refresh() {
    StageValues values = stageValuesOf(m_document.scenario(), m_document.outcome());
    std::vector<Row> rows;
    m_largest.clear();
    for (std::size_t index = 0; index < values.quantities.size(); ++index) {
        const std::vector<double>& cells = values.quantities[index].cells;
        m_largest.push_back(std::ranges::max(cells));
        for (int chunk = 0; chunk < std::ssize(cells) / values.placement.ranks(); ++chunk) {
            rows.push_back({index, chunk});
        }
    }
    const bool reshaped = rows != m_rows || values.placement.ranks() != m_values.placement.ranks();
    if (reshaped) {
        beginResetModel();
    }
    m_values = std::move(values);
    m_rows = std::move(rows);
    if (reshaped) {
        endResetModel();
    } else if (!m_rows.empty()) {
        emit dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
    }
}

int StageGridModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() || m_rows.empty() ? 0 : static_cast<int>(m_rows.size()) + 1;
}

int StageGridModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() || m_rows.empty() ? 0 : m_values.placement.ranks();
}

QVariant StageGridModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    if (role == Qt::TextAlignmentRole) {
        return Qt::AlignCenter;
    }
    return isResult(index.row()) ? memoryData(index.column(), role) : inputData(index, role);
}

QVariant StageGridModel::inputData(const QModelIndex& index, int role) const {
    const Row row = m_rows[index.row()];
    const StageQuantity& quantity = m_values.quantities[row.quantity];
    const double value = quantity.cells[m_values.placement.cellAt(row.chunk, index.column())];
    const QPalette palette = QGuiApplication::palette();
    switch (role) {
    case Qt::DisplayRole:
        return quantity.whole ? numberText(value) : QString::fromStdString(formatNumber(value));
    case Qt::EditRole:
        return numberText(value);
    case Qt::ForegroundRole:
        return palette.brush(quantity.given && value != 0 ? QPalette::Text : QPalette::PlaceholderText);
    case Qt::BackgroundRole: {
        // Cubed, so that a stage a tenth heavier than the others stands out.
        const double share = value > 0 ? std::pow(value / m_largest[row.quantity], 3) : 0;
        const double strength = value > 0 ? 0.04 + (quantity.given || quantity.whole ? 0.16 : 0.03) * share : 0;
        return QBrush(blend(palette.color(QPalette::Base), palette.color(QPalette::Link), strength));
    }
    case LayerStrip::coloursRole: {
        QList<QColor> colours;
        for (const int kind : kindsAt(index)) {
            colours.push_back(colourOfLayerKind(kind));
        }
        return QVariant::fromValue(colours);
    }
    case Qt::ToolTipRole:
        return asToolTip(kindsText(index) +
                         tr("Stage %1. %2\n%3: %4")
                             .arg(QString::number(stageAt(index)),
                                  QString::fromStdString(schemaOf(quantity.key).value("description", "")),
                                  QString::fromStdString(quantity.key),
                                  QString::fromStdString(originOf(m_document.scenario(), quantity.key).text())));
    default:
        return {};
    }
}

std::span<const int> StageGridModel::kindsAt(const QModelIndex& index) const {
    const Outcome& outcome = m_document.outcome();
    if (!holdsLayers(index) || outcome.refusal || !outcome.evaluation || !outcome.evaluation->profile ||
        outcome.evaluation->profile->kinds.size() < 2) {
        return {};
    }
    const std::span<const int> body = outcome.evaluation->profile->body;
    const auto layersOf = [this](int stage) {
        return static_cast<std::size_t>(m_values.quantities.front().cells[m_values.placement.cellOfStage(stage)]);
    };
    std::size_t first = 0;
    for (int stage = 0; stage < stageAt(index); ++stage) {
        first += layersOf(stage);
    }
    const std::size_t count = layersOf(stageAt(index));
    return first + count <= body.size() ? body.subspan(first, count) : std::span<const int>();
}

QString StageGridModel::kindsText(const QModelIndex& index) const {
    std::map<int, int> counts;
    for (const int kind : kindsAt(index)) {
        ++counts[kind];
    }
    QString text;
    for (const auto& [kind, count] : counts) {
        text += QString::fromStdString(
            fmt::format("{} \u00d7 {}\n", count, m_document.outcome().evaluation->profile->kinds[kind].name));
    }
    return text;
}

QString StageGridModel::legend() const {
    const Outcome& outcome = m_document.outcome();
    if (!hasLayers() || outcome.refusal || !outcome.evaluation || !outcome.evaluation->profile) {
        return {};
    }
    const LayerProfile& profile = *outcome.evaluation->profile;
    QStringList entries;
    for (const int kind : std::set(profile.body.begin(), profile.body.end())) {
        entries.push_back(
            QString("<font color='%1'>\u25a0</font>&nbsp;%2")
                .arg(colourOfLayerKind(kind).name(),
                     QString::fromStdString(profile.kinds[kind].name).toHtmlEscaped().replace(' ', "&nbsp;")));
    }
    return entries.size() > 1 ? entries.join(" &nbsp; ") : QString();
}

QVariant StageGridModel::memoryData(int rank, int role) const {
    const Outcome& outcome = m_document.outcome();
    if (!outcome.evaluation || outcome.refusal || rank >= std::ssize(outcome.evaluation->analysis.ranks)) {
        return {};
    }
    const RankAnalysis& analysis = outcome.evaluation->analysis.ranks[rank];
    switch (role) {
    case Qt::DisplayRole:
        return QString::fromStdString(formatMemory(analysis.peak.total, outcome.evaluation->costs.units));
    case Qt::ForegroundRole:
        return QGuiApplication::palette().brush(analysis.fits ? QPalette::PlaceholderText : QPalette::BrightText);
    case Qt::ToolTipRole:
        return analysis.fits ? tr("The simulated peak of this rank.") : tr("This rank runs out of memory.");
    default:
        return {};
    }
}

QVariant StageGridModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (role != Qt::DisplayRole || section < 0 || (orientation == Qt::Vertical && section >= rowCount())) {
        return {};
    }
    if (orientation == Qt::Horizontal) {
        return tr("rank %1").arg(section);
    }
    if (isResult(section)) {
        return tr("Peak memory");
    }
    const StageQuantity& quantity = m_values.quantities[m_rows[section].quantity];
    return std::ssize(quantity.cells) > columnCount()
               ? tr("%1, chunk %2").arg(quantity.label).arg(m_rows[section].chunk)
               : quantity.label;
}

Qt::ItemFlags StageGridModel::flags(const QModelIndex& index) const {
    const Qt::ItemFlags usual = QAbstractTableModel::flags(index);
    return index.isValid() && !isResult(index.row()) ? usual | Qt::ItemIsEditable : usual;
}

bool StageGridModel::setData(const QModelIndex& index, const QVariant& value, int role) {
    return role == Qt::EditRole && flags(index).testFlag(Qt::ItemIsEditable) && attempt([&] {
               const StageQuantity& quantity = m_values.quantities[m_rows[index.row()].quantity];
               StageValues edited = m_values;
               write(edited, index.row(), index.column(),
                     typedNumber(value.toString(), quantity.whole ? NumberKind::Whole : NumberKind::Any));
               m_document.replace(withStageValues(m_document.scenario(), m_values, edited),
                                  tr("Change %1").arg(QString::fromStdString(quantity.key)));
           });
}

bool StageGridModel::paste(const QModelIndex& corner, const QString& text, const QModelIndexList& selection) {
    return corner.isValid() && attempt([&] {
               const NumberRows rows = pastedNumbers(text, hasLayers() ? NumberKind::Whole : NumberKind::Any);
               StageValues edited = m_values;
               for (int down = 0; down < std::ssize(rows); ++down) {
                   for (int across = 0; across < std::ssize(rows[down]); ++across) {
                       if (const auto value = rows[down][across]) {
                           write(edited, corner.row() + down, corner.column() + across, *value);
                       }
                   }
               }
               for (const QModelIndex& cell : selection) {
                   if (rows.size() == 1 && rows[0].size() == 1 && !isResult(cell.row())) {
                       write(edited, cell.row(), cell.column(), *rows[0][0]);
                   }
               }
               m_document.replace(withStageValues(m_document.scenario(), m_values, edited), tr("Paste"));
           });
}

void StageGridModel::write(StageValues& values, int row, int rank, double value) const {
    if (row >= std::ssize(m_rows) || rank >= columnCount()) {
        refuse("",
               "the cells reach past the grid, which has {} rows for {} ranks. Paste further up or to the left, or "
               "change the pipeline's size first.",
               m_rows.size(), columnCount());
    }
    const Placement& placement = values.placement;
    StageQuantity& quantity = values.quantities[m_rows[row].quantity];
    const int cell = placement.cellAt(m_rows[row].chunk, rank);
    quantity.cells[cell] = value;
    if (quantity.whole && placement.kind() == PlacementKind::Bidirectional) {
        // The other copy of the stage holds the same layers.
        quantity.cells[placement.cellAt(1 - m_rows[row].chunk, placement.ranks() - 1 - rank)] = value;
    }
}

void StageGridModel::resetQuantities(const QModelIndexList& cells) {
    attempt([&] {
        Scenario scenario = m_document.scenario();
        for (int row = 0; row < std::ssize(m_rows); ++row) {
            if (std::ranges::find(cells, row, &QModelIndex::row) == cells.end()) {
                continue;
            }
            const std::string& key = m_values.quantities[m_rows[row].quantity].key;
            scenario = withSetting(scenario, key, nullptr);
            if (key == layersKey) {
                scenario = withSetting(scenario, "parallel.layer_offsets", nullptr);
            }
        }
        m_document.replace(std::move(scenario), tr("Reset values by stage"));
    });
}

bool StageGridModel::moveLayer(const QModelIndex& from, const QModelIndex& to) {
    const auto layers = m_document.outcome().inspection.derived.layers;
    return hasLayers() && layers && from.isValid() && to.isValid() && stageAt(from) != stageAt(to) && attempt([&] {
               m_document.replace(withLayerMoved(m_document.scenario(), *layers, stageAt(from), stageAt(to)),
                                  tr("Move a layer from stage %1 to %2").arg(stageAt(from)).arg(stageAt(to)));
           });
}

bool StageGridModel::attempt(const std::function<void()>& edit) {
    const auto failure = failureOf(edit);
    if (failure) {
        emit refused(sentenceOf(*failure));
    }
    return !failure;
}

bool StageGridModel::hasLayers() const {
    return !m_values.quantities.empty() && m_values.quantities.front().key == layersKey;
}

bool StageGridModel::holdsLayers(const QModelIndex& index) const {
    return hasLayers() && index.isValid() && !isResult(index.row()) && m_rows[index.row()].quantity == 0;
}

int StageGridModel::stageAt(const QModelIndex& index) const {
    const int chunk = isResult(index.row()) ? 0 : m_rows[index.row()].chunk;
    return m_values.placement.stageOfCell(m_values.placement.cellAt(chunk, index.column()));
}

QModelIndex StageGridModel::neighbourOf(const QModelIndex& index, int steps) const {
    const Placement& placement = m_values.placement;
    const int stage = hasLayers() && index.isValid() ? stageAt(index) + steps : -1;
    if (stage < 0 || stage >= placement.stages()) {
        return {};
    }
    const int cell = placement.cellOfStage(stage);
    return this->index(placement.chunkOfCell(cell), placement.rankOfCell(cell));
}

QModelIndex StageGridModel::indexOf(const std::string& key) const {
    const std::string wanted = key == "parallel.layer_offsets" ? std::string(layersKey) : key;
    for (int row = 0; row < std::ssize(m_rows); ++row) {
        const std::string& held = m_values.quantities[m_rows[row].quantity].key;
        if (isKeyWithin(wanted, held) || (wanted.find('.') != std::string::npos && isKeyWithin(held, wanted))) {
            return index(row, 0);
        }
    }
    return {};
}

} // namespace bubblescope
