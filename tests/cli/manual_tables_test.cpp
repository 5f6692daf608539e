#include "base/units.h"
#include "cluster/device.h"
#include "estimate/constants.h"
#include "support/testing.h"
#include "syntax/atomic_write.h"
#include "syntax/files.h"

#include <fmt/format.h>

using namespace bubblescope;
using namespace bubblescope::testing;

class ManualTablesTest : public QObject {
    Q_OBJECT

    /// The table stands between two marks in the manual. With BUBBLESCOPE_RECORD set, it is written there.
    static void compareWithManual(const char* page, std::string_view name, const std::string& table) {
        std::string text = readTextFile(sourcePath(page));
        const std::string mark = fmt::format("<!-- generated: {} -->\n", name);
        QVERIFY2(text.find(mark) != std::string::npos, mark.c_str());
        const std::size_t start = text.find(mark) + mark.size();
        const std::size_t length = text.find("<!-- end -->", start) - start;
        if (qEnvironmentVariableIsSet("BUBBLESCOPE_RECORD")) {
            writeFileAtomically(sourcePath(page), text.replace(start, length, table));
        } else {
            QCOMPARE(text.substr(start, length), table);
        }
    }

private slots:
    void constants() {
        std::string table = "| Constant | Meaning | Prior | Fitted |\n|---|---|---|---|\n";
        for (const NamedConstant& constant : constantTable()) {
            table += fmt::format("| `{}` | {} | {} | {} |\n", constant.name, constant.meaning, constant.prior,
                                 constant.spread > 0 ? fmt::to_string(shippedFit().constants.*constant.member)
                                                     : "not fitted");
        }
        compareWithManual("docs/estimator.md", "constants", table);
    }

    void doubts() {
        std::string table = "| Doubt | Weight |\n|---|---|\n";
        for (const auto& [name, weight] : shippedFit().doubtWeights) {
            table += fmt::format("| `{}` | {} |\n", name, weight);
        }
        compareWithManual("docs/estimator.md", "doubts", table);
    }

    void devices() {
        std::string table = "| Preset | Device | 16-bit TFLOP/s | GiB | Fast links join | Their GB/s | Network GB/s | "
                            "Measured runs |\n|---|---|---|---|---|---|---|---|\n";
        for (const DevicePreset& preset : devicePresets()) {
            const Device device = deviceOf({.device = preset.key});
            const auto& runs = shippedFit().runsByDevice;
            table += fmt::format("| `{}` | {} | {:g} | {:g} | {} | {:g} | {:g} | {} |\n", preset.key, device.name,
                                 device.matrixRate / 1e12, *device.memoryGib, device.domain, device.intraNodeRate / 1e9,
                                 device.interNodeRate / 1e9, runs.contains(preset.key) ? runs.at(preset.key) : 0);
        }
        compareWithManual("docs/cluster.md", "devices", table);
    }
};

BUBBLESCOPE_TEST(ManualTablesTest)
#include "manual_tables_test.moc"
