#pragma once

#include "gui/document/document.h"

#include <QWidget>

class QHBoxLayout;
class QLabel;

namespace bubblescope {

/// The current scenario's main figures, what the last edit did to its step, and one sentence on its biggest
/// loss. Its height never changes, so the charts below it stay put.
class Headline : public QWidget {
    Q_OBJECT
public:
    explicit Headline(Document& document, QWidget* parent = nullptr);

    /// Shows the figures of a drag in progress; null goes back to the document's.
    void preview(const std::shared_ptr<const Evaluation>& evaluation);
    void setSentenceShown(bool shown);

signals:
    void problemsRequested();

protected:
    bool event(QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    struct Tile {
        QWidget* box = nullptr;
        QLabel* label = nullptr;
        QLabel* value = nullptr;
        QLabel* note = nullptr;
    };

    void refresh();
    void showFigures(const Evaluation& evaluation);
    void showChange(const Evaluation* before, const Evaluation& after);
    void fitTiles();
    [[nodiscard]] QString definitions() const;

    Document& m_document;
    QHBoxLayout* m_row;
    QWidget* m_figures;
    QWidget* m_words;
    QLabel* m_change;
    QLabel* m_sentence;
    QLabel* m_launch;
    std::vector<Tile> m_tiles;
    std::size_t m_used = 0;
    std::shared_ptr<const Evaluation> m_shown;
    std::pair<int, int> m_shownTab; ///< Its index, and the number of tabs.
};

} // namespace bubblescope
