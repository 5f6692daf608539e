#include "gui/widgets/plain_text.h"

#include <QLabel>
#include <QRegularExpression>
#include <QTextDocument>

namespace bubblescope {

QLabel* plainLabel(QWidget* parent, const char* role) {
    auto* label = new QLabel(parent);
    label->setTextFormat(Qt::PlainText);
    label->setProperty("role", role);
    return label;
}

QString asToolTip(const QString& text) {
    return text.isEmpty() ? text : Qt::convertFromPlainText(text, Qt::WhiteSpaceNormal);
}

QString asCaption(const QString& text) {
    return text.simplified().replace('&', "&&");
}

QString asStepName(const QString& text) {
    constexpr qsizetype longest = 80;
    return asCaption(text.size() > longest ? text.left(longest) + QChar(0x2026) : text);
}

QString sentenceOf(const std::string& message) {
    // A key, a file's name or an abbreviation such as tp keeps its spelling.
    static const QRegularExpression plainWord(R"(^(?!(?:v?pp|[cdet]p) )[a-z]+,? )");
    const QString text = QString::fromStdString(message);
    return plainWord.match(text).hasMatch() ? text.left(1).toUpper() + text.mid(1) : text;
}

QString sentenceAbout(const QString& subject, const std::string& message) {
    static const QRegularExpression verb(R"(^(is|are|has|must|needs|holds|lists|gives|does|cannot|should) )");
    const QString text = QString::fromStdString(message);
    return verb.match(text).hasMatch() ? subject + ' ' + text : sentenceOf(message);
}

QString sentenceOf(const Diagnostic& diagnostic) {
    const QString key = QString::fromStdString(diagnostic.key);
    const QString sentence = sentenceAbout(key, diagnostic.message);
    return key.isEmpty() || sentence.startsWith(key) ? sentence.trimmed() : QString::fromStdString(diagnostic.text());
}

} // namespace bubblescope
