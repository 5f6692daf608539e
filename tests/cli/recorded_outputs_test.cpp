#include "base/text.h"
#include "cli/command_runner.h"

using namespace bubblescope;
using namespace bubblescope::testing;

/// Each file in tests/fixtures/recorded is a transcript: commands after "$ ", and what they print. After a change that
/// is meant to move an output, run this test with BUBBLESCOPE_RECORD=1 and read the difference.
class RecordedOutputsTest : public QObject, CommandRunner {
    Q_OBJECT

    static std::string replayed(std::string_view transcript) {
        std::string text;
        for (const std::string_view line : splitAt(transcript, "\n")) {
            if (line.starts_with("$ ")) {
                const auto words = splitAt(line.substr(2), " ");
                const Outcome outcome = run({words.begin(), words.end()});
                text += fmt::format("{}\n{}{}", line, outcome.out, outcome.err);
            }
        }
        return text;
    }

private slots:
    void commandsPrintWhatTheyDid() {
        std::filesystem::current_path(sourcePath(""));
        for (const auto& file : std::filesystem::directory_iterator("tests/fixtures/recorded")) {
            const std::string recorded = readTextFile(file);
            const std::string now = replayed(recorded);
            if (qEnvironmentVariableIsSet("BUBBLESCOPE_RECORD")) {
                writeFileAtomically(file, now);
            } else {
                QCOMPARE(QString::fromStdString(now).split('\n'), QString::fromStdString(recorded).split('\n'));
            }
        }
    }
};

BUBBLESCOPE_TEST(RecordedOutputsTest)
#include "recorded_outputs_test.moc"
