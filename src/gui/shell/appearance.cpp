#include "gui/shell/appearance.h"

#include "gui/shell/theme.h"

#include <QAction>
#include <QSettings>

namespace bubblescope {

Appearance::Appearance(QAction* asDesktop, QAction* light, QAction* dark, QAction* colourBlindSafe)
    : m_light(light), m_dark(dark), m_colourBlindSafe(colourBlindSafe) {
    const QSettings settings;
    for (QAction* theme : {asDesktop, light, dark}) {
        m_themes.addAction(theme);
        theme->setChecked(theme == asDesktop || settings.value("appearance/theme") == theme->objectName());
    }
    colourBlindSafe->setChecked(settings.value("appearance/colourBlindSafe").toBool());
    connect(&m_themes, &QActionGroup::triggered, this, &Appearance::apply);
    connect(colourBlindSafe, &QAction::triggered, this, &Appearance::apply);
    apply();
}

void Appearance::apply() {
    QSettings settings;
    settings.setValue("appearance/theme", m_themes.checkedAction()->objectName());
    settings.setValue("appearance/colourBlindSafe", m_colourBlindSafe->isChecked());
    const Theme chosen = m_dark->isChecked() ? Theme::Dark : Theme::Light;
    m_colours = Palette::of(m_light->isChecked() || m_dark->isChecked() ? chosen : desktopTheme(),
                            m_colourBlindSafe->isChecked());
    applyTheme(m_colours);
    emit changed(m_colours);
}

} // namespace bubblescope
