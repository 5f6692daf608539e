#include "gui/dialogs/calibration_dialog.h"

#include "gui/dialogs/file_dialogs.h"
#include "gui/document/result_tab.h"
#include "gui/setup/setting_text.h"
#include "gui/shell/theme.h"
#include "gui/widgets/plain_text.h"
#include "project/calibration_profile.h"
#include "project/loader.h"
#include "scenario/layering.h"
#include "syntax/atomic_write.h"
#include "ui_calibration_dialog.h"

#include <QDir>
#include <QHeaderView>
#include <QLineEdit>
#include <QRegularExpressionValidator>
#include <QStandardPaths>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

constexpr std::array measurementKeys{"", "measured.step_time", "measured.peak_memory"};

QDir profileFolder() {
    return {QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/calibrations"};
}

} // namespace

CalibrationDialog::CalibrationDialog(Document& document, QWidget* parent)
    : QDialog(parent), m_ui(std::make_unique<Ui::CalibrationDialog>()), m_document(document),
      m_scenarios(document.project().scenarios) {
    m_ui->setupUi(this);
    m_ui->profile->lineEdit()->setPlaceholderText(tr("A name for this cluster"));
    // The name is also the file's.
    m_ui->profile->setValidator(
        new QRegularExpressionValidator(QRegularExpression(R"([^./\\:*?<>|\x22][^/\\:*?<>|\x22]{0,60})"), this));
    listRuns();
    listProfiles();
    connect(m_ui->runs, &QTableWidget::cellChanged, this, &CalibrationDialog::fit);
    connect(m_ui->profile, &QComboBox::editTextChanged, this, &CalibrationDialog::refreshButtons);
    connect(m_ui->save, &QPushButton::clicked, this, &CalibrationDialog::saveProfile);
    connect(m_ui->use, &QPushButton::clicked, this, &CalibrationDialog::useProfile);
    connect(m_ui->apply, &QPushButton::clicked, this, &CalibrationDialog::apply);
    connect(m_ui->close, &QPushButton::clicked, this, &QDialog::reject);
    fit();
}

CalibrationDialog::~CalibrationDialog() {
    m_document.jobs().cancel(this);
}

void CalibrationDialog::listRuns() {
    QTableWidget& table = *m_ui->runs;
    table.setColumnCount(measurementKeys.size());
    table.setRowCount(m_document.count());
    table.setHorizontalHeaderLabels({tr("Scenario"), tr("Measured step time (s)"), tr("Peak allocated memory (GiB)")});
    table.horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    for (int row = 0; row < m_document.count(); ++row) {
        const Scenario& scenario = m_scenarios[row];
        const Measurement measured = scenario.measured.value_or(Measurement());
        const auto numberText = [](std::optional<double> value) { return value ? settingText(*value) : QString(); };
        const bool estimated = scenario.model || scenario.graph;
        const std::array texts{
            estimated ? m_document.title(row) : tr("%1 (has no model to calibrate)").arg(m_document.title(row)),
            measured.trace ? tr("from its trace") : numberText(measured.stepTime), numberText(measured.peakMemory)};
        for (int column = 0; column < std::ssize(texts); ++column) {
            auto* item = new QTableWidgetItem(texts[column]);
            if (!estimated || column == 0 || (column == 1 && measured.trace)) {
                item->setFlags(estimated ? Qt::ItemIsEnabled : Qt::NoItemFlags);
            }
            table.setItem(row, column, item);
        }
    }
    table.setCurrentCell(m_document.current(), 1);
}

void CalibrationDialog::listProfiles() {
    const QString typed = m_ui->profile->currentText();
    m_ui->profile->clear();
    for (const QFileInfo& file : profileFolder().entryInfoList({"*.json"}, QDir::Files, QDir::Name)) {
        m_ui->profile->addItem(file.completeBaseName());
    }
    m_ui->profile->setEditText(typed);
    refreshButtons();
}

void CalibrationDialog::fit() {
    const int edit = ++m_edits;
    std::vector<Scenario> runs;
    const auto failure = failureOf([&] {
        for (int row = 0; row < std::ssize(m_scenarios); ++row) {
            for (int column = 1; column < std::ssize(measurementKeys); ++column) {
                if (const QTableWidgetItem* item = m_ui->runs->item(row, column);
                    item->flags().testFlag(Qt::ItemIsEditable)) {
                    const std::string key = measurementKeys[column];
                    m_scenarios[row] = withSetting(m_scenarios[row], key, settingValue(key, item->text()));
                }
            }
            if (hasMeasurement(m_scenarios[row]) && (m_scenarios[row].model || m_scenarios[row].graph)) {
                runs.push_back(m_scenarios[row]);
            }
        }
    });
    if (failure || runs.empty()) {
        showFit({}, failure ? sentenceOf(*failure) : tr("Nothing is measured yet."), failure.has_value());
        return;
    }
    showFit({}, tr("Fitting…"));
    m_document.jobs().run(
        this, tr("Calibrating"), [runs](const Progress& progress) { return calibrate(runs, progress); },
        [this, edit](const CalibrationFit& fitted) {
            if (edit == m_edits) {
                showFit(fitted, withDiagnostics(errorsInWords(fitted), fitted.diagnostics));
            }
        },
        [this, edit](const Diagnostic& refusal) {
            if (edit == m_edits) {
                showFit({}, sentenceOf(refusal), true);
            }
        });
}

void CalibrationDialog::showFit(std::optional<CalibrationFit> fit, const QString& summary, bool isError) {
    m_fit = std::move(fit);
    m_ui->summary->setText(summary);
    setStyleProperty(m_ui->summary, "role", isError ? "error" : "");
    m_ui->factors->setTable(factorTable(m_fit.value_or(CalibrationFit())));
    m_ui->figures->setTable(figureTable(m_fit.value_or(CalibrationFit())));
    refreshButtons();
}

void CalibrationDialog::refreshButtons() {
    const bool isNamed = !m_ui->profile->currentText().trimmed().isEmpty();
    const bool exists = isNamed && QFileInfo::exists(profilePath());
    m_ui->apply->setEnabled(m_fit.has_value());
    m_ui->save->setEnabled(m_fit && isNamed);
    m_ui->save->setText(exists ? tr("&Replace") : tr("&Save"));
    m_ui->use->setEnabled(exists && (m_document.scenario().model || m_document.scenario().graph));
}

void CalibrationDialog::apply() {
    std::vector<Scenario> beside;
    m_document.undoStack().beginMacro(tr("Calibrate"));
    for (int index = 0; index < std::ssize(m_scenarios); ++index) {
        if (!m_fit->appliesTo(m_scenarios[index])) {
            continue;
        }
        Scenario calibrated = withCalibration(m_scenarios[index], m_fit->calibration);
        // A replay stays as it is, to compare the estimate with.
        if (costSourceOf(calibrated) != costSourceOf(m_scenarios[index])) {
            calibrated.name = tr("%1, calibrated").arg(m_document.title(index)).toStdString();
            beside.push_back(std::move(calibrated));
        } else {
            m_document.replace(index, std::move(calibrated), {});
        }
    }
    if (!beside.empty()) {
        m_document.add(std::move(beside), {});
    }
    m_document.undoStack().endMacro();
    m_document.announce(
        tr("The scenarios on this device are calibrated. %1").arg(QString::fromStdString(errorsInWords(*m_fit))));
    accept();
}

QString CalibrationDialog::profilePath() const {
    return profileFolder().filePath(m_ui->profile->currentText().trimmed() + ".json");
}

void CalibrationDialog::saveProfile() {
    profileFolder().mkpath(".");
    const auto failure = failureOf([this] {
        const std::filesystem::path path = pathOf(profilePath());
        if (const auto objection = objectionToReplacing(path, OutputKind::Profile)) {
            refuse("", "{} {}. Choose another name.", path.filename().string(), *objection);
        }
        writeFileAtomically(path, calibrationProfileText(m_fit->calibration, m_document.scenario().cluster));
    });
    m_ui->profileNote->setText(failure ? sentenceOf(*failure)
                                       : tr("Saved as %1. On the command line, give that file after a scenario's own.")
                                             .arg(QDir::toNativeSeparators(profilePath())));
    listProfiles();
}

void CalibrationDialog::useProfile() {
    const auto failure = failureOf([this] {
        const Calibration saved = load({{pathOf(profilePath())}}).scenarios[0].estimator.calibration;
        m_document.replace(withCalibration(m_document.scenario(), saved), tr("Use a calibration profile"));
    });
    if (failure) {
        m_ui->profileNote->setText(sentenceOf(*failure));
    } else {
        accept();
    }
}

} // namespace bubblescope
