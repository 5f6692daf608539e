#include "gui/shell/window_layout.h"

#include "ui_main_window.h"

#include <QScreen>
#include <QSettings>

#include <algorithm>

namespace bubblescope {

WindowLayout::WindowLayout(QMainWindow& window, Ui::MainWindow& form) : m_window(window), m_form(form) {
    connect(form.results, &QSplitter::splitterMoved, this, [this] { m_beforeTall.clear(); });
}

void WindowLayout::reset() {
    m_form.showSetup->setChecked(true);
    m_form.showPanels->setChecked(true);
    m_beforeTall.clear();
    const QSize size = m_window.size();
    const int setupWidth = m_window.fontMetrics().height() * 21;
    const int panelHeight = std::clamp(size.height() / 2 - 225, 150, 280);
    const int selectionWidth = std::clamp(size.width() / 5, 240, 380);
    m_form.workspace->setSizes({setupWidth, size.width() - setupWidth});
    m_form.results->setSizes({size.height() - panelHeight, panelHeight});
    m_form.bottom->setSizes({size.width() - setupWidth - selectionWidth, selectionWidth});
}

void WindowLayout::restore() {
    const QSettings settings;
    if (!m_window.restoreGeometry(settings.value("layout/window").toByteArray())) {
        m_window.resize(m_window.size().boundedTo(m_window.screen()->availableSize()));
    }
    reset();
    for (QSplitter* splitter : {m_form.workspace, m_form.results, m_form.bottom}) {
        splitter->restoreState(settings.value("layout/" + splitter->objectName()).toByteArray());
    }
    for (QAction* toggle : {m_form.showSetup, m_form.showPanels}) {
        toggle->setChecked(settings.value("layout/" + toggle->objectName(), true).toBool());
    }
    m_form.fullScreen->setChecked(m_window.isFullScreen());
}

void WindowLayout::save() const {
    QSettings settings;
    settings.setValue("layout/window", m_window.saveGeometry());
    for (const QSplitter* splitter : {m_form.workspace, m_form.results, m_form.bottom}) {
        const bool lentRoom = splitter == m_form.results && !m_beforeTall.isEmpty();
        settings.setValue("layout/" + splitter->objectName(), lentRoom ? m_beforeTall : splitter->saveState());
    }
    for (const QAction* toggle : {m_form.showSetup, m_form.showPanels}) {
        settings.setValue("layout/" + toggle->objectName(), toggle->isChecked());
    }
}

void WindowLayout::setSelectionFilled(bool filled) {
    m_selectionFilled = filled;
    m_form.bottom->widget(1)->setVisible(filled || !m_tall);
}

void WindowLayout::setPanelsTall(bool tall) {
    m_tall = tall;
    setSelectionFilled(m_selectionFilled);
    const int whole = m_form.results->height();
    const int wanted = whole * 39 / 100;
    if (!tall) {
        m_form.results->restoreState(std::exchange(m_beforeTall, {}));
    } else if (m_form.bottom->height() < wanted && m_beforeTall.isEmpty()) {
        m_beforeTall = m_form.results->saveState();
        m_form.results->setSizes({whole - wanted, wanted});
    }
}

} // namespace bubblescope
