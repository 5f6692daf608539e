#include "gui/dialogs/trace_dialog.h"

#include "gui/document/job_runner.h"
#include "gui/setup/setting_text.h"
#include "gui/widgets/plain_text.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "scenario/settings.h"
#include "ui_trace_dialog.h"

#include <nlohmann/json.hpp>

namespace bubblescope {

TraceDialog::TraceDialog(const Scenario& scenario, const QString& problem, QWidget* parent)
    : QDialog(parent), m_ui(std::make_unique<Ui::TraceDialog>()) {
    m_ui->setupUi(this);
    m_ui->problem->setText(problem);
    m_ui->problem->setVisible(!problem.isEmpty());
    const Json given = writeSettings(scenario);
    for (QLineEdit* field : findChildren<QLineEdit*>()) {
        field->setText(settingText(valueAt(given, field->property("key").toString().toStdString())));
    }
    connect(m_ui->buttons, &QDialogButtonBox::accepted, this, &TraceDialog::accept);
    connect(m_ui->buttons, &QDialogButtonBox::rejected, this, &TraceDialog::reject);
}

TraceDialog::~TraceDialog() = default;

bool TraceDialog::canMend(const Diagnostic& refusal) {
    const std::string text = refusal.text();
    return std::ranges::any_of(std::array{"measured.options.patterns", "measured.options.chunks",
                                          "measured.options.microbatches", "set parallel.pp"},
                               [&](const char* remedy) { return text.find(remedy) != std::string::npos; });
}

void TraceDialog::accept() {
    m_settings.clear();
    const auto failure = failureOf([this] {
        for (const QLineEdit* field : findChildren<QLineEdit*>()) {
            if (const std::string key = field->property("key").toString().toStdString(); field->isModified()) {
                m_settings.push_back(key + '=' + settingValue(key, field->text()).dump());
            }
        }
        withTypedSettings({}, m_settings);
    });
    if (failure) {
        m_ui->problem->setText(sentenceOf(*failure));
        m_ui->problem->show();
    } else {
        QDialog::accept();
    }
}

} // namespace bubblescope
