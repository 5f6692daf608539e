#include "gui/shell/theme.h"

#include <QApplication>
#include <QFile>
#include <QPainter>
#include <QProxyStyle>
#include <QWidget>

// A static library's resources must be named to be linked, and Qt's macro for that works only outside a namespace.
static void linkWindowResources() {
    Q_INIT_RESOURCE(window);
}

namespace bubblescope {
namespace {

/// Fusion brightens a disabled icon on a dark ground, where it should fade.
class FadingStyle : public QProxyStyle {
public:
    using QProxyStyle::QProxyStyle;

    QPixmap generatedIconPixmap(QIcon::Mode mode, const QPixmap& pixmap,
                                const QStyleOption* /*option*/) const override {
        QPixmap faded = pixmap;
        if (mode == QIcon::Disabled) {
            QPainter painter(&faded);
            painter.setCompositionMode(QPainter::CompositionMode_DestinationIn);
            painter.fillRect(faded.rect(), QColor(0, 0, 0, 90));
        }
        return faded;
    }
};

using NamedColours = QMap<QString, QColor>;

NamedColours windowColours(const Palette& colours) {
    const auto towardsText = [&](double share) { return blend(colours.background, colours.text, share); };
    return {{"base", colours.background},
            {"window", blend(colours.background, colours.lane, 0.75)},
            {"hover", towardsText(0.09)},
            {"line", colours.grid},
            {"border", towardsText(0.22)},
            {"text", colours.text},
            {"muted", colours.mutedText},
            {"accent", colours.accent},
            {"fill", Palette::of(Theme::Light).accent},
            {"selection", blend(colours.background, colours.accent, 0.16)},
            {"danger", colours.danger},
            {"failure", blend(colours.background, colours.danger, 0.14)}};
}

QPalette widgetPalette(const NamedColours& named) {
    QPalette palette(named["window"], named["window"]);
    const std::initializer_list<std::pair<QPalette::ColorRole, const char*>> roles{
        {QPalette::Base, "base"},         {QPalette::AlternateBase, "window"},
        {QPalette::ToolTipBase, "base"},  {QPalette::WindowText, "text"},
        {QPalette::Text, "text"},         {QPalette::ButtonText, "text"},
        {QPalette::ToolTipText, "text"},  {QPalette::PlaceholderText, "muted"},
        {QPalette::Link, "accent"},       {QPalette::Highlight, "fill"},
        {QPalette::BrightText, "danger"}, {QPalette::Mid, "border"}};
    for (const auto& [role, name] : roles) {
        palette.setColor(role, named[name]);
    }
    palette.setColor(QPalette::HighlightedText, Qt::white);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
        palette.setColor(QPalette::Disabled, role, blend(named["muted"], named["base"], 0.35));
    }
    return palette;
}

QString styleSheetWith(const NamedColours& named) {
    QFile file(":/window.qss");
    QString sheet = QString::fromUtf8(file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray());
    for (const auto& [name, colour] : named.asKeyValueRange()) {
        sheet.replace('@' + name, colour.name());
    }
    return sheet;
}

} // namespace

void useWindowStyle() {
    desktopTheme();
    if (qApp->styleSheet().isEmpty()) {
        QApplication::setStyle(new FadingStyle("Fusion"));
        QFont font = QApplication::font();
        font.setFamilies(chartFont().families());
        QApplication::setFont(font);
    }
}

void applyTheme(const Palette& colours) {
    linkWindowResources();
    const NamedColours named = windowColours(colours);
    // A style sheet pins the palettes of the widgets that it has styled, so it comes off while they change.
    qApp->setStyleSheet({});
    QApplication::setPalette(widgetPalette(named));
    qApp->setStyleSheet(styleSheetWith(named));
}

Theme themeOf(const QPalette& palette) {
    return palette.color(QPalette::Window).lightness() < 128 ? Theme::Dark : Theme::Light;
}

Theme desktopTheme() {
    static const Theme theme = themeOf(QApplication::palette());
    return theme;
}

QIcon iconNamed(const QString& name) {
    linkWindowResources();
    return QIcon(":/icons/" + name + ".svg");
}

void setStyleProperty(QWidget* widget, const char* name, const QVariant& value) {
    if (widget->property(name) != value) {
        widget->setProperty(name, value);
        widget->style()->unpolish(widget);
        widget->style()->polish(widget);
        widget->update();
    }
}

} // namespace bubblescope
