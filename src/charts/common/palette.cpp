#include "charts/common/palette.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace bubblescope {
namespace {

QColor alongRamp(std::span<const QRgb> stops, double share) {
    const double position = std::clamp(share, 0.0, 1.0) * static_cast<double>(stops.size() - 1);
    const auto below = std::min(static_cast<std::size_t>(position), stops.size() - 2);
    return blend(stops[below], stops[below + 1], position - static_cast<double>(below));
}

/// Tints fade after four chunks, so each further four start from a base of another hue and depth.
QColor baseOfChunkGroup(const QColor& base, int group) {
    if (group == 0) {
        return base;
    }
    const std::array hueSteps{0, 9, -12, 3};
    const int hue = (base.hsvHue() + hueSteps[group % 4] + 360) % 360;
    return QColor::fromHsv(hue, std::min(255, base.hsvSaturation() + 34), base.value() * (92 - 7 * (group / 4)) / 100)
        .toRgb();
}

} // namespace

Palette Palette::of(Theme theme, bool colourBlindSafe) {
    const auto pick = [theme](QRgb light, QRgb dark) { return QColor(theme == Theme::Light ? light : dark); };
    Palette palette{.theme = theme,
                    .colourBlindSafe = colourBlindSafe,
                    .background = pick(0xffffff, 0x1b1e25),
                    .lane = pick(0xf4f5f8, 0x242832),
                    .grid = pick(0xe3e6ec, 0x333846),
                    .text = pick(0x1f2533, 0xe6e9f0),
                    .mutedText = pick(0x646d80, 0x9aa3b5),
                    .accent = pick(0x2f5fd8, 0x82a8ff),
                    .danger = pick(0xd12f3f, 0xff6b78),
                    .criticalPath = pick(0xc2185b, 0xff7ab0),
                    .forward = pick(qRgb(167, 184, 231), 0x5672c4),
                    .backward = pick(qRgb(255, 213, 143), 0xd19a42),
                    .backwardInput = pick(0xf9b982, 0xd2834a),
                    .backwardWeight = pick(0x9ad3a8, 0x4c9c6a),
                    .recompute = pick(0xb287d6, 0xa47ad0),
                    .communication = pick(0xe5737c, 0xe0666f),
                    .transfer = pick(0x3aa7b4, 0x45b8c6),
                    .reduction = pick(0xb5577f, 0xc9709a),
                    .optimizer = pick(0x8b95a8, 0x7d879b),
                    .warmup = pick(0x7f8db0, 0x8894b8),
                    .steady = pick(0x2c3657, 0xd5dbee),
                    .cooldown = pick(0x55628a, 0x58638a),
                    .ideal = pick(0x55628a, 0x9aa5c6),
                    .imbalance = pick(0xa9bc4c, 0x9db23f),
                    .unexplained = pick(0xc3c8d2, 0x555d6e),
                    .weights = pick(0x6b5348, 0x7d6458),
                    .gradients = pick(0xa08576, 0xa88f81),
                    .optimizerState = pick(0xd0bfb4, 0xd6c8bf),
                    .otherMemory = pick(0xdadde4, 0x474e5e),
                    .activations = pick(0x2f9474, 0x2fa583)};
    if (colourBlindSafe) {
        // Okabe and Ito's hues, which also differ in lightness.
        palette.forward = pick(0x56b4e9, 0x3d97cc);
        palette.backward = QColor(0xe69f00);
        palette.imbalance = QColor(0xbbcc33);
        palette.activations = pick(0x117766, 0x44aa99);
        palette.backwardInput = QColor(0xf0e442);
        palette.backwardWeight = QColor(0x009e73);
        palette.recompute = QColor(0xcc79a7);
        palette.communication = pick(0x9c3d00, 0xd55e00);
        palette.danger = pick(0xc24f00, 0xff8a3d);
        palette.transfer = pick(0x0072b2, 0xa8dcfa);
        palette.reduction = pick(0x332288, 0x9d8cf0);
        palette.criticalPath = palette.text;
    }
    return palette;
}

QColor Palette::block(ActionKind kind, int chunk) const {
    const std::array bases{forward, backward, backwardInput, backwardWeight};
    const QColor tint = kind == ActionKind::Forward ? QColor(240, 255, 245) : QColor(255, 240, 255);
    // Full tints would glare on a dark ground.
    const double weight = (chunk % 4) / (theme == Theme::Light ? 3.0 : 7.0);
    return blend(baseOfChunkGroup(bases[static_cast<std::size_t>(kind)], chunk / 4), tint, weight / (weight + 0.5));
}

QColor Palette::span(LaneColour colour) const {
    return std::array{reduction, optimizer}[static_cast<std::size_t>(colour)];
}

QColor Palette::microbatch(int index) const {
    constexpr std::array<QRgb, 10> usual{0x8fb0ea, 0xf7b977, 0x92d1a0, 0xee9aa0, 0xbfa2e3,
                                         0xe6d577, 0x7fcfd6, 0xe8a6d2, 0xb5c77e, 0xc9ab94};
    constexpr std::array<QRgb, 7> safe{0x56b4e9, 0xe69f00, 0x009e73, 0xf0e442, 0x0072b2, 0xd55e00, 0xcc79a7};
    const QColor colour(colourBlindSafe ? safe[index % safe.size()] : usual[index % usual.size()]);
    return theme == Theme::Light ? colour : blend(colour, background, 0.15);
}

QColor Palette::slack(double share) const {
    constexpr std::array<QRgb, 4> stops{0xee8474, 0xfbe6a6, 0xa9dbc6, 0x78a6dc};
    return alongRamp(stops, share);
}

QColor Palette::rank(double share) const {
    // Shades of the activations, which are what moves a curve.
    return share < 0.4 ? blend(activations, text, 0.75 * (1 - share / 0.4))
                       : blend(activations, background, share - 0.4);
}

QColor Palette::series(int index) const {
    constexpr std::array<QRgb, 6> colours{0x2f6fc4, 0xe08a00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00};
    const QColor colour(colours[index % colours.size()]);
    return theme == Theme::Light ? colour : blend(colour, Qt::white, 0.25);
}

QColor blend(const QColor& first, const QColor& second, double share) {
    const auto mean = [share](int from, int to) { return static_cast<int>(std::lround(from + (to - from) * share)); };
    return {mean(first.red(), second.red()), mean(first.green(), second.green()), mean(first.blue(), second.blue())};
}

QFont chartFont(int pixelSize, QFont::Weight weight) {
    QFont font(QStringList{"Inter", "DejaVu Sans"});
    font.setPixelSize(pixelSize);
    font.setWeight(weight);
    // Unhinted text is as wide in a PDF or at any scale as where it was measured.
    font.setHintingPreference(QFont::PreferNoHinting);
    font.setStyleStrategy(QFont::NoSubpixelAntialias);
    return font;
}

} // namespace bubblescope
