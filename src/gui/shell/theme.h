#pragma once

#include "charts/common/palette.h"

#include <QIcon>
#include <QPalette>

namespace bubblescope {

/// Sets the widget style and the font. Call it before making a widget.
void useWindowStyle();

/// Dresses the whole application in the charts' colours.
void applyTheme(const Palette& colours);

/// Whether these are the colours of a light or a dark window.
Theme themeOf(const QPalette& palette);

/// Whether the desktop was light or dark before any theme was applied.
Theme desktopTheme();

/// An icon of resources/icons.
QIcon iconNamed(const QString& name);

/// Sets a property that the style sheet selects on.
void setStyleProperty(QWidget* widget, const char* name, const QVariant& value);

} // namespace bubblescope
