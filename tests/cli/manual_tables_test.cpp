#include "base/units.h"
#include "cli/command_runner.h"
#include "cli/commands.h"
#include "cluster/device.h"
#include "estimate/constants.h"
#include "support/testing.h"
#include "syntax/atomic_write.h"
#include "syntax/files.h"

#include <CLI/CLI.hpp>
#include <QRegularExpression>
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

    static QString asCell(QString text) { return text.replace('|', "\\|").replace('<', "&lt;").replace('*', "\\*"); }

    static QStringList optionRowsOf(const CLI::App& command) {
        QStringList rows;
        for (const CLI::Option* option : command.get_options()) {
            if (option->nonpositional() && option != command.get_help_ptr()) {
                const QString names = QString::fromStdString(option->get_name(false, true)).replace(',', ", ");
                const QString value = QString::fromStdString(option->get_type_name()).section(':', 0, 0);
                rows << QString("| `%1` | %2 |\n")
                            .arg(asCell(option->get_expected_max() > 0 ? names + ' ' + value : names),
                                 asCell(QString::fromStdString(option->get_description())));
            }
        }
        return rows;
    }

private slots:
    void keys() {
        static const QRegularExpression row(R"(^(\S+) +(.+)$)", QRegularExpression::MultilineOption);
        QMap<QString, QString> sections;
        const QString keys = QString::fromStdString(CommandRunner::run({"keys"}).out);
        for (const QRegularExpressionMatch& match : row.globalMatch(keys)) {
            const QString key = match.captured(1);
            if (!key.startsWith("measured.trace.")) { // Only the program writes those.
                sections[key.contains('.') ? key.section('.', 0, 0) : "At the top level"] +=
                    QString("| `%1` | %2 |\n").arg(key, asCell(match.captured(2)));
            }
        }
        QString tables;
        for (const auto& [name, rows] : sections.asKeyValueRange()) {
            tables += QString("\n## %1\n\n| Key | Meaning |\n|---|---|\n%2").arg(name, rows);
        }
        compareWithManual("docs/keys.md", "keys", tables.toStdString());
    }

    void options() {
        std::ostringstream unused;
        const Console console{unused, unused};
        CLI::App app;
        addCommands(app, console);
        const QString section = "\n## %1\n\n%2.\n\n| Option | Meaning |\n|---|---|\n%3";
        const QStringList shared = optionRowsOf(*app.get_subcommand("inspect"));
        QString tables = section.arg("Input", "Every command that reads a scenario takes these", shared.join(""));
        for (const CLI::App* command : std::as_const(app).get_subcommands(nullptr)) {
            QStringList rows = optionRowsOf(*command);
            rows.removeIf([&](const QString& row) { return shared.contains(row); });
            if (!rows.isEmpty()) {
                tables += section.arg(QString::fromStdString(command->get_name()),
                                      QString::fromStdString(command->get_description()), rows.join(""));
            }
        }
        compareWithManual("docs/options.md", "options", tables.toStdString());
    }

    void constants() {
        std::string table = "| Constant | Meaning | Prior | Fitted |\n|---|---|---|---|\n";
        for (const NamedConstant& constant : constantTable()) {
            table += fmt::format("| `{}` | {} | {} | {} |\n", constant.name, constant.meaning, constant.prior,
                                 constant.spread > 0 ? fmt::to_string(shippedFit().constants.*constant.member)
                                                     : "not fitted");
        }
        compareWithManual("docs/formulas.md", "constants", table);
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
