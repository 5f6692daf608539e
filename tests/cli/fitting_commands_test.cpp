#include "cli/command_runner.h"

using namespace bubblescope;
using namespace bubblescope::testing;

class FittingCommandsTest : public QObject, CommandRunner {
    Q_OBJECT

private slots:
    void aCalibrationProfileCarriesTheMeasuredTimeOver() {
        const double measured = 1.3 * json({"simulate", smallModel()})["step_time"].get<double>();
        const Json fit =
            json({"calibrate", smallModel(), "--step-time", std::to_string(measured), "--profile", path("ours.json")});
        VERIFY_NEAR(fit["error_before"].get<double>(), 1 - 1 / 1.3, 1e-3);
        VERIFY_NEAR(json({"simulate", smallModel(), path("ours.json")})["step_time"].get<double>(), measured,
                    0.03 * measured);
        VERIFY_CONTAINS(run({"calibrate", smallModel()}).err, "measured");
    }

    void balanceBorrowsNoOtherFrameworksSettings() {
        for (const std::string framework : {"fsdp", "megatron-deepspeed"}) {
            const Json result =
                json({"balance", smallModel(), "--effort", "0.001", "--set", "training.framework=" + framework});
            QCOMPARE(result["balance"]["framework"].get<std::string>(), framework);
            VERIFY_CONTAINS(result["balance"]["settings"].get<std::string>(),
                            "# No settings to paste: there is no export to");
        }
    }

    void refitFollowsRunsThatAreAllSlower() {
        std::string lines;
        for (const char* name : {"north-1", "north-2", "south-4", "south-8"}) {
            const Json result = json({"simulate", smallModel(), "--set", std::string("training.global_batch=16"),
                                      "--set", std::string("training.micro_batch=") + name[6]});
            lines += Json{{"name", name},
                          {"scenario", result["scenario"]},
                          {"measured", {{"step_time", 1.25 * result["step_time"].get<double>()}}}}
                         .dump() +
                     '\n';
        }
        const Arguments command{"refit",        file("runs.jsonl", lines), "--save", path("fit.json"), "--plot",
                                path("fit.svg")};
        const Json fit = json(command);
        QCOMPARE(fit["runs"].size(), 4U);
        for (const Json& each : fit["runs"]) {
            VERIFY_NEAR(each["step_time"].get<double>() / each["measured"].get<double>(), 1, 0.1);
        }
        QVERIFY(Json::parse(bytes("fit.json"))["constants"] == fit["constants"]);
        VERIFY_CONTAINS(bytes("fit.svg"), "4 runs");
        QCOMPARE(run(command).code, 0);
        VERIFY_CONTAINS(run({"refit", path("runs.jsonl"), "--save", path("runs.jsonl")}).err, "is an input");
    }
};

BUBBLESCOPE_TEST(FittingCommandsTest)
#include "fitting_commands_test.moc"
