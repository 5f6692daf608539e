#include "base/text.h"
#include "scenario/schema.h"
#include "support/testing.h"
#include "syntax/files.h"

#include <regex>

using namespace bubblescope;
using namespace bubblescope::testing;

class OriginTest : public QObject {
    Q_OBJECT

private slots:
    void readsBackFromItsText() {
        for (const Origin& origin : {Origin(), Origin::user(), Origin::optimizer("balance"), Origin::file("a.json"),
                                     Origin{Origin::Kind::File, "run.sh", "--num-layers"},
                                     Origin{Origin::Kind::File, "config.json", "head_dim", "default of llama"}}) {
            QVERIFY2(Origin::read(origin.text()) == origin, origin.text().c_str());
        }
    }

    /// `base` knows no scenario, so the compiler cannot check these as it does a Key.
    void messagesNameKeysThatExist() {
        const std::regex named(
            R"((?:refuse|warning)\(\s*"((?:model|parallel|training|cluster|stages|search|estimator)\.[a-z_.]+)\")");
        int found = 0;
        for (const auto& file : std::filesystem::recursive_directory_iterator(sourcePath("src"))) {
            const std::string text = file.path().extension() == ".cpp" ? readTextFile(file) : "";
            for (std::sregex_iterator match(text.begin(), text.end(), named), end; match != end; ++match, ++found) {
                QVERIFY2(schemaOf(match->str(1)).is_object(), match->str(1).c_str());
            }
        }
        QVERIFY(found > 50);
    }
};

BUBBLESCOPE_TEST(OriginTest)
#include "origin_test.moc"
