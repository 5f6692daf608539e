#pragma once

#include "charts/interaction/timeline_controller.h"

namespace bubblescope::charts {

using AnnotationChange = std::function<void(Annotations&)>;

/// Asks for the words of notes, arrows, spans and the title, and tells whoever owns the scenario what to change.
class MarkEditor : public QObject {
    Q_OBJECT

public:
    explicit MarkEditor(TimelineController& controller);

    /// Adds a note to the selected block, or changes the words of the selected mark.
    void writeNote();
    /// Starts an arrow at the selected block.
    void beginArrow();
    void endArrow(const Target& block);
    /// Keeps the measured range, or the selection's span, tied to the nearest ends of blocks.
    void keepSpan();
    void removeSelected();
    void editTitle();

signals:
    void changed(const bubblescope::charts::AnnotationChange& change, const QString& undoText);
    void refused(const QString& reason);

private:
    [[nodiscard]] bool canEdit() const { return m_scene.editable && !m_scene.dimmed && !m_scene.tracks.empty(); }
    [[nodiscard]] bool isOwn(const Target& target, Target::Kind kind) const;
    [[nodiscard]] std::string nameOf(BlockRef block) const;
    [[nodiscard]] std::optional<std::string> askForText(const QString& title, const std::string& text) const;
    void add(Mark mark, const QString& undoText);

    TimelineController& m_controller;
    const Scene& m_scene;
};

} // namespace bubblescope::charts
