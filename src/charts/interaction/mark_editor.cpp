#include "charts/interaction/mark_editor.h"

#include "charts/timeline/marks.h"
#include "schedule/notation.h"

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QInputDialog>
#include <QPlainTextEdit>

namespace bubblescope::charts {
namespace {

struct BlockEnd {
    BlockRef block;
    BlockEdge edge = BlockEdge::Start;
    double distance = INFINITY;
};

/// Among the subject's rows in view. Of ends at the same time, it takes one on the preferred rank.
BlockEnd nearestEnd(const Scene& scene, double time, int preferredRank) {
    BlockEnd nearest;
    const double preference = 0.5 / scene.frame.time.pixelsPerUnit();
    for (const GanttRow& row : scene.frame.rows) {
        if (row.track != scene.subject() || row.rank == GanttRow::heading) {
            continue;
        }
        const std::vector<Block>& blocks = scene.tracks[row.track].lanes(row.rank).blocks;
        const int next = scene.blocksIn(row, {time, time}).first;
        for (int index = std::max(next - 1, 0); index <= next && index < std::ssize(blocks); ++index) {
            for (const auto& [edge, at] :
                 {std::pair(BlockEdge::Start, blocks[index].start), {BlockEdge::End, blocks[index].end}}) {
                if (const double distance = std::abs(at - time) - (row.rank == preferredRank ? preference : 0);
                    distance < nearest.distance) {
                    nearest = {{row.rank, index}, edge, distance};
                }
            }
        }
    }
    return nearest;
}

std::optional<Interval> spanToKeep(const Scene& scene) {
    std::optional<Interval> span = scene.measure ? scene.measure : scene.spanOf(scene.selected);
    for (const int index : scene.alsoSelected) {
        const Block& block = scene.tracks[scene.selected.track].lanes(scene.selected.rank).blocks[index];
        span = span ? Interval{std::min(span->start, block.start), std::max(span->end, block.end)} : span;
    }
    return span;
}

} // namespace

MarkEditor::MarkEditor(TimelineController& controller) : m_controller(controller), m_scene(controller.scene()) {}

bool MarkEditor::isOwn(const Target& target, Target::Kind kind) const {
    return canEdit() && target.kind == kind && target.track == m_scene.subject();
}

std::string MarkEditor::nameOf(BlockRef block) const {
    const Timeline& timeline = m_scene.tracks[m_scene.subject()].timeline();
    return actionName(timeline.at(block).action, timeline.shape.seqSplits);
}

std::optional<std::string> MarkEditor::askForText(const QString& title, const std::string& text) const {
    bool accepted = false;
    const QString typed = QInputDialog::getText(&m_controller.canvas(), title, tr("Text"), QLineEdit::Normal,
                                                QString::fromStdString(text), &accepted);
    return accepted ? std::optional(typed.trimmed().toStdString()) : std::nullopt;
}

void MarkEditor::add(Mark mark, const QString& undoText) {
    const std::optional<std::string> text = askForText(undoText, {});
    if (text && (!text->empty() || *mark.kind != MarkKind::Note)) {
        mark.text = *text;
        emit changed([mark](Annotations& annotations) { annotations.marks.push_back(mark); }, undoText);
    }
}

void MarkEditor::writeNote() {
    const Target selected = m_scene.selected;
    if (isOwn(selected, Target::Kind::Block)) {
        return add({.block = nameOf(selected.block())}, tr("Add a note"));
    }
    if (!isOwn(selected, Target::Kind::Mark)) {
        return emit refused(tr("Select the block that the note is about first."));
    }
    const Mark mark = markOf(m_scene, selected);
    if (const std::optional<std::string> text = askForText(tr("Change the text"), mark.text)) {
        Mark reworded = mark;
        reworded.text = *text;
        emit changed(
            [mark, reworded](Annotations& annotations) { std::ranges::replace(annotations.marks, mark, reworded); },
            tr("Change a mark's text"));
    }
}

void MarkEditor::beginArrow() {
    if (isOwn(m_scene.selected, Target::Kind::Block)) {
        m_controller.setArrowStart(m_scene.selected);
    } else {
        emit refused(tr("Select the block that the arrow starts at first."));
    }
}

void MarkEditor::endArrow(const Target& block) {
    const std::optional<Target> from = m_scene.arrowFrom;
    m_controller.setArrowStart(std::nullopt);
    if (from && isOwn(block, Target::Kind::Block) && block != *from) {
        Mark arrow{.block = nameOf(from->block()), .to = nameOf(block.block())};
        arrow.kind = MarkKind::Arrow;
        m_controller.select({});
        add(arrow, tr("Add an arrow"));
    }
}

void MarkEditor::keepSpan() {
    const std::optional<Interval> range = canEdit() ? spanToKeep(m_scene) : std::nullopt;
    const BlockEnd from = range ? nearestEnd(m_scene, range->start, m_scene.selected.rank) : BlockEnd();
    const BlockEnd to = range ? nearestEnd(m_scene, range->end, from.block.rank) : BlockEnd();
    if (from.block == to.block && from.edge == to.edge) {
        return emit refused(tr("Select a block or a gap, or measure a range with Alt and a drag, first."));
    }
    Mark span{.block = nameOf(from.block), .to = nameOf(to.block)};
    span.kind = MarkKind::Span;
    span.blockEdge = from.edge;
    span.toEdge = to.edge;
    m_controller.select({});
    add(span, tr("Add a span"));
}

void MarkEditor::removeSelected() {
    if (isOwn(m_scene.selected, Target::Kind::Mark)) {
        emit changed([mark = markOf(m_scene, m_scene.selected)](
                         Annotations& annotations) { std::erase(annotations.marks, mark); },
                     tr("Remove a mark"));
    }
}

void MarkEditor::editTitle() {
    if (!canEdit()) {
        return;
    }
    const Evaluation& evaluation = m_scene.tracks[m_scene.subject()].evaluation();
    QDialog dialog(&m_controller.canvas());
    dialog.setWindowTitle(tr("Title and caption"));
    dialog.resize(520, 220);
    auto* title = new QLineEdit(QString::fromStdString(evaluation.scenario.annotations.title));
    title->setPlaceholderText(oneLine(titleOf(evaluation)));
    auto* caption = new QPlainTextEdit(QString::fromStdString(evaluation.scenario.annotations.caption));
    caption->setTabChangesFocus(true);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    auto* form = new QFormLayout(&dialog);
    form->addRow(tr("&Title"), title);
    form->addRow(tr("&Caption"), caption);
    form->addRow(buttons);
    if (dialog.exec() == QDialog::Accepted) {
        emit changed(
            [newTitle = title->text().trimmed(),
             newCaption = caption->toPlainText().trimmed()](Annotations& annotations) {
                annotations.title = newTitle.toStdString();
                annotations.caption = newCaption.toStdString();
            },
            tr("Change the title and caption"));
    }
}

} // namespace bubblescope::charts
