#include "gui/window_driver.h"

#include <QAction>
#include <QDialog>
#include <QTextBlock>
#include <QTextBrowser>

using namespace bubblescope::testing;

class ManualTest : public QObject {
    Q_OBJECT

    static QList<QTextCharFormat> formatsOn(const QTextBrowser& browser) {
        QList<QTextCharFormat> formats;
        for (QTextBlock block = browser.document()->begin(); block.isValid(); block = block.next()) {
            for (auto part = block.begin(); !part.atEnd(); ++part) {
                formats << part.fragment().charFormat();
            }
        }
        return formats;
    }

private slots:
    void everyLinkLeadsToItsPageAndHeading() {
        WindowDriver driver;
        driver.window().findChild<QAction*>("manual")->trigger();
        auto* browser = driver.window().findChild<QDialog*>("manualDialog")->findChild<QTextBrowser*>();
        QList<QUrl> pages{browser->source().adjusted(QUrl::RemoveFragment)};
        QStringList headings;
        QStringList links;
        for (qsizetype next = 0; next < pages.size(); ++next) {
            const QUrl page = pages[next];
            browser->setSource(page);
            QCOMPARE(browser->source(), page);
            for (const QTextCharFormat& format : formatsOn(*browser)) {
                for (const QString& name : format.anchorNames()) {
                    headings << page.toString() + '#' + name;
                }
                const QUrl link = page.resolved(QUrl(format.anchorHref()));
                if (link.hasFragment()) {
                    links << link.toString();
                }
                if (link.path().endsWith(".md") && !pages.contains(link.adjusted(QUrl::RemoveFragment))) {
                    pages << link.adjusted(QUrl::RemoveFragment);
                }
            }
        }
        QVERIFY(pages.size() > 15 && links.size() > 30);
        links.removeIf([&](const QString& link) { return headings.contains(link); });
        QCOMPARE(links.join(' '), QString());
    }
};

BUBBLESCOPE_TEST(ManualTest)
#include "manual_test.moc"
