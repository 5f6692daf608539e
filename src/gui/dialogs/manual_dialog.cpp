#include "gui/dialogs/manual_dialog.h"

#include "gui/dialogs/text_dialog.h"

#include <QFileInfo>
#include <QPushButton>
#include <QRegularExpression>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>

namespace bubblescope {
namespace {

/// The name by which a Markdown link points at a heading.
QString anchorOfHeading(const QString& heading) {
    static const QRegularExpression punctuation(R"([^\w\- ])");
    return heading.toLower().remove(punctuation).replace(' ', '-');
}

class ManualBrowser : public QTextBrowser {
public:
    using QTextBrowser::QTextBrowser;

    QVariant loadResource(int type, const QUrl& name) override {
        constexpr int widestPicture = 860;
        if (type != QTextDocument::ImageResource) {
            return QTextBrowser::loadResource(type, name);
        }
        const QImage picture(':' + source().resolved(name).path());
        return picture.width() > widestPicture ? picture.scaledToWidth(widestPicture, Qt::SmoothTransformation)
                                               : picture;
    }

protected:
    void doSetSource(const QUrl& name, QTextDocument::ResourceType /*type*/) override {
        const QUrl page = source().resolved(name);
        if (page.scheme() == "qrc" && page.path().endsWith(".md") && QFileInfo::exists(':' + page.path())) {
            QTextBrowser::doSetSource(page, QTextDocument::MarkdownResource);
            scrollToAnchor(page.fragment());
        }
    }
};

/// Qt's Markdown reader gives headings no anchors, and leaves tables and paragraphs cramped.
void typeset(QTextDocument& page) {
    QTextCursor edits(&page);
    edits.beginEditBlock();
    for (QTextBlock block = page.begin(); block.isValid(); block = block.next()) {
        if (QTextBlockFormat format = block.blockFormat(); format.headingLevel() > 0) {
            QTextCharFormat anchor;
            anchor.setAnchor(true);
            anchor.setAnchorNames({anchorOfHeading(block.text())});
            QTextCursor heading(block);
            heading.movePosition(QTextCursor::EndOfBlock, QTextCursor::KeepAnchor);
            heading.mergeCharFormat(anchor);
            format.setTopMargin(18);
            format.setBottomMargin(6);
            heading.setBlockFormat(format);
        }
    }
    for (QTextFrame* frame : page.rootFrame()->childFrames()) {
        if (auto* table = qobject_cast<QTextTable*>(frame)) {
            QTextTableFormat format = table->format();
            format.setCellPadding(4);
            format.setBorderCollapse(true);
            format.setBorderStyle(QTextFrameFormat::BorderStyle_Solid);
            format.setBorderBrush(QColor(128, 128, 128, 80));
            table->setFormat(format);
        }
    }
    edits.endEditBlock();
}

} // namespace

void showManual(QWidget* window) {
    auto* browser = new ManualBrowser(window);
    browser->document()->setDocumentMargin(20);
    QObject::connect(browser, &QTextBrowser::sourceChanged, browser, [browser] { typeset(*browser->document()); });
    browser->setSource(QUrl("qrc:/manual/README.md#manual"));

    auto* back = new QPushButton(QObject::tr("Back"), window);
    back->setEnabled(false);
    QObject::connect(browser, &QTextBrowser::backwardAvailable, back, &QWidget::setEnabled);
    QObject::connect(back, &QPushButton::clicked, browser, &QTextBrowser::backward);
    showTextDialog(window, "manualDialog", QObject::tr("Manual"), {960, 720}, browser, back);
}

} // namespace bubblescope
