#pragma once

#include "charts/common/palette.h"

#include <QActionGroup>

namespace bubblescope {

/// Applies and remembers the choice of theme.
class Appearance : public QObject {
    Q_OBJECT
public:
    Appearance(QAction* asDesktop, QAction* light, QAction* dark, QAction* colourBlindSafe);

    [[nodiscard]] const Palette& colours() const { return m_colours; }

signals:
    void changed(const bubblescope::Palette& colours);

private:
    void apply();

    QActionGroup m_themes{nullptr};
    QAction* m_light;
    QAction* m_dark;
    QAction* m_colourBlindSafe;
    Palette m_colours;
};

} // namespace bubblescope
