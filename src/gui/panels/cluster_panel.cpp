#include "gui/panels/cluster_panel.h"

#include "base/text.h"
#include "cluster/hccl/named_groups.h"
#include "evaluate/explanation.h"
#include "gui/panels/cluster_fusion.h"
#include "gui/widgets/plain_text.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "ui_cluster_panel.h"

#include <QStyledItemDelegate>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

/// Puts the colour in which a group is lit before its name.
class GroupSwatches : public QStyledItemDelegate {
public:
    explicit GroupSwatches(ClusterView* view) : QStyledItemDelegate(view), m_view(view) {}

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        QPixmap swatch(10, 10);
        swatch.fill(m_view->colourOfGroup(index.row()));
        option->features |= QStyleOptionViewItem::HasDecoration;
        option->icon.addPixmap(swatch);
        option->icon.addPixmap(swatch, QIcon::Selected);
        option->decorationSize = swatch.size();
    }

private:
    ClusterView* m_view;
};

/// "0-3, 8".
std::vector<int> typedRanks(const std::string& text, int devices) {
    std::vector<int> ranks;
    for (const std::string_view item : splitAt(text, ",; []")) {
        const auto ends = splitAt(item, "-");
        const auto first = parseInteger(ends.front());
        const auto last = parseInteger(ends.back());
        if (item.empty()) {
            continue;
        }
        if (ends.size() > 2 || !first || !last || *first > *last || *last >= devices || std::ssize(ranks) > devices) {
            refuse("", "'{}' is no rank or range of ranks from 0 to {}. Write them as in 0-3, 8.", excerpt(item),
                   devices - 1);
        }
        for (auto rank = static_cast<int>(*first); rank <= *last; ++rank) {
            ranks.push_back(rank);
        }
    }
    return ranks;
}

std::string membersText(const std::vector<int>& ranks) {
    constexpr std::size_t mostListed = 6;
    return ranks.size() <= mostListed ? fmt::format("{}", fmt::join(ranks, ", "))
                                      : fmt::format("{}, {}, {} … {}", ranks[0], ranks[1], ranks[2], ranks.back());
}

std::string whereGroupLies(const RankGroup& group, const std::optional<ClusterMap>& map) {
    const int racks = map ? map->racksOf(group.ranks) : 0;
    if (!group.crossesNodes() || racks == 1) {
        return group.crossesNodes() ? "in one rack" : "in one node";
    }
    return racks > 1 ? fmt::format("across {} racks", racks) : fmt::format("across {} nodes", group.nodes);
}

Table groupTable(const std::vector<RankGroup>& groups, int rank, const std::optional<ClusterMap>& map) {
    Table table{{"group", "size", "group rank", "lies", "members"}};
    for (const RankGroup& group : groups) {
        const auto member = std::ranges::find(group.ranks, rank);
        table.rows.push_back(
            {{group.name},
             TableCell::count(static_cast<double>(group.ranks.size())),
             member == group.ranks.end() ? TableCell()
                                         : TableCell::count(static_cast<double>(member - group.ranks.begin())),
             {whereGroupLies(group, map)},
             {membersText(group.ranks) + (group.objection.empty() ? "" : " (on Ascend: " + group.objection + ")")}});
    }
    return table;
}

Json groupsJson(std::vector<CustomGroup> groups) {
    return writeSettings({.cluster = {.groups = std::move(groups)}})["cluster"]["groups"];
}

} // namespace

ClusterPanel::ClusterPanel(Document& document, QWidget* parent)
    : QWidget(parent), m_ui(std::make_unique<Ui::ClusterPanel>()), m_document(document) {
    m_ui->setupUi(this);
    m_ui->fusionColumn->addWidget(new ClusterFusion(document, this));
    m_ui->groups->setItemDelegateForColumn(0, new GroupSwatches(m_ui->view));
    m_ui->halves->setSizes({5000, 5000});
    showProblem({});
    connect(&document, &Document::evaluated, this, &ClusterPanel::refresh);
    connect(m_ui->view, &ClusterView::rankChosen, m_ui->rank, &QSpinBox::setValue);
    connect(m_ui->rank, &QSpinBox::valueChanged, this, &ClusterPanel::showRank);
    connect(m_ui->groups, &EstimateTable::rowChosen, this, &ClusterPanel::lightGroups);
    connect(m_ui->create, &QPushButton::clicked, this, &ClusterPanel::createGroup);
    connect(m_ui->groupRanks, &QLineEdit::returnPressed, this, &ClusterPanel::createGroup);
    connect(m_ui->remove, &QPushButton::clicked, this, &ClusterPanel::destroyGroup);
    connect(m_ui->all, &QPushButton::clicked, m_ui->groups, &EstimateTable::clearSelection);
}

ClusterPanel::~ClusterPanel() = default;

void ClusterPanel::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void ClusterPanel::refresh() {
    if (!isVisible()) {
        return;
    }
    // The last good layout stays, so that a group which the new one refuses can be destroyed here.
    m_map.reset();
    const auto evaluation = m_document.outcome().evaluation;
    const auto failure = evaluation ? failureOf([&] { m_map = clusterMapOf(*evaluation); }) : std::nullopt;
    showProblem(failure ? sentenceOf(*failure) : QString());
    m_ui->view->setMap(m_map);
    m_ui->map->setEnabled(m_map && m_document.evaluation());
    m_ui->create->setEnabled(m_map.has_value());
    const QSignalBlocker quiet(m_ui->rank);
    m_ui->rank->setMaximum(m_map ? m_map->devices() - 1 : 0);
    showRank();
}

void ClusterPanel::showRank() {
    const int rank = m_ui->rank->value();
    m_groups = m_map ? m_map->groupsOf(rank) : std::vector<RankGroup>();
    std::erase_if(m_groups, [](const RankGroup& group) { return group.custom; });
    for (const CustomGroup& custom : m_document.scenario().cluster.groups) {
        RankGroup& group =
            m_groups.emplace_back(rankGroupOf(custom.name, custom.ranks, m_map ? m_map->devicesPerNode() : 1));
        group.custom = true;
        group.objection = ascendObjection(group.ranks).value_or("");
    }
    m_ui->place->setText(!m_map ? tr("There is no layout to draw.")
                                : tr("of %1, on node %2 of %3, pipeline rank %4")
                                      .arg(m_map->devices())
                                      .arg(m_map->nodeOf(rank))
                                      .arg(m_map->nodes())
                                      .arg(m_map->pipelineRankOf(rank)));
    m_ui->groups->setTable(groupTable(m_groups, rank, m_map));
    lightGroups();
}

void ClusterPanel::lightGroups() {
    const int chosen = m_ui->groups->chosenRow();
    m_ui->view->light(m_ui->rank->value(), m_groups, chosen);
    m_ui->all->setEnabled(chosen >= 0);
    m_ui->remove->setEnabled(chosen >= 0 && m_groups[chosen].custom);
}

void ClusterPanel::createGroup() {
    if (!m_map) {
        return;
    }
    const auto failure = failureOf([this] {
        std::vector<CustomGroup> groups = m_document.scenario().cluster.groups;
        groups.push_back({m_ui->groupName->text().trimmed().toStdString(),
                          typedRanks(m_ui->groupRanks->text().toStdString(), m_map->devices())});
        Diagnostics shownOnceEvaluated;
        namedGroupsOf(groups, m_map->devices(), shownOnceEvaluated);
        m_document.replace(withSetting(m_document.scenario(), "cluster.groups", groupsJson(groups)),
                           tr("Create a group"));
        m_ui->groupName->clear();
        m_ui->groupRanks->clear();
    });
    showProblem(failure ? sentenceOf(failure->message) : QString());
}

void ClusterPanel::destroyGroup() {
    std::vector<CustomGroup> groups = m_document.scenario().cluster.groups;
    std::erase_if(groups,
                  [this](const CustomGroup& group) { return group.name == m_groups[m_ui->groups->chosenRow()].name; });
    m_ui->groups->clearSelection();
    m_document.replace(withSetting(m_document.scenario(), "cluster.groups", groupsJson(groups)), tr("Destroy a group"));
}

void ClusterPanel::showProblem(const QString& problem) {
    m_ui->problem->setText(problem);
    m_ui->problem->setVisible(!problem.isEmpty());
}

} // namespace bubblescope
