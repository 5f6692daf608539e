#include "gui/setup/missing_prompt.h"

#include "gui/setup/setting_field.h"
#include "gui/setup/setting_text.h"
#include "gui/widgets/plain_text.h"
#include "project/loader.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "scenario/schema.h"
#include "setup/key_scope.h"
#include "setup/pricing_gaps.h"

#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollArea>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace bubblescope {

namespace {

/// An evaluation stops at the first thing that it lacks. This looks further, so that all is asked at once.
Diagnostics questionsAbout(const Scenario& scenario, const Outcome& outcome) {
    if (outcome.evaluation || !outcome.refusal) {
        return {};
    }
    const Json settings = writeSettings(scenario);
    Diagnostics questions;
    const auto add = [&](const Diagnostic& question) {
        if (question.key.empty() || std::ranges::find(questions, question.key, &Diagnostic::key) == questions.end()) {
            questions.push_back(question);
        }
    };
    for (const Diagnostic& problem : outcome.inspection.diagnostics) {
        const bool lacking = !problem.key.empty() && valueAt(settings, problem.key).is_null();
        if (problem.severity == Severity::Error && (lacking || problem == outcome.refusal)) {
            add(problem);
        }
    }
    const bool needsDevice =
        scenario.cluster.figures == DeviceFigures() && *scenario.estimator.metric == CostMetric::Time;
    for (const std::string key : {"model", "cluster.device", "training.seq_len", "training.images.per_sample"}) {
        if (settingApplies(key, scenario) && valueAt(settings, key).is_null() &&
            (key != "cluster.device" || needsDevice)) {
            add({Severity::Error, key, ""});
        }
    }
    return questions;
}

} // namespace

MissingPrompt::MissingPrompt(Document& document, QWidget* parent)
    : QWidget(parent), m_document(document), m_card(new QFrame(this)), m_column(new QVBoxLayout(m_card)),
      m_heading(plainLabel(m_card, "heading")),
      m_layer(new QPushButton(tr("Or lay another file over it, such as a model or a training config\u2026"), m_card)) {
    m_card->setObjectName("missingCard");
    m_card->setFixedWidth(480);
    m_column->setContentsMargins(24, 20, 24, 16);
    m_column->setSpacing(12);
    m_column->addWidget(m_heading);
    m_layer->setProperty("role", "link");
    m_column->addWidget(m_layer);
    connect(m_layer, &QPushButton::clicked, this, &MissingPrompt::layeringRequested);

    auto* page = new QWidget;
    auto* centring = new QVBoxLayout(page);
    auto* row = new QHBoxLayout;
    row->addWidget(m_card);
    centring->addStretch(2);
    centring->addLayout(row);
    centring->addStretch(3);
    auto* scroller = new QScrollArea(this);
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setWidgetResizable(true);
    scroller->setWidget(page);
    page->setAutoFillBackground(false);
    scroller->viewport()->setAutoFillBackground(false);
    auto* whole = new QVBoxLayout(this);
    whole->setContentsMargins({});
    whole->addWidget(scroller);

    connect(&document, &Document::problemsChanged, this, &MissingPrompt::refresh);
    refresh();
}

void MissingPrompt::refresh() {
    const Outcome& outcome = m_document.outcome();
    if (outcome.pending && outcome.refusal) {
        return;
    }
    const Diagnostics errors = questionsAbout(m_document.scenario(), outcome);
    m_card->setVisible(!errors.empty());
    if (errors != m_asked) {
        m_asked = errors;
        const QWidget* focused = window()->focusWidget();
        const bool hadFocus = isAncestorOf(focused) || focused == parentWidget();
        if (m_questions != nullptr) {
            // One of its fields may be the caller.
            m_questions->hide();
            m_questions->deleteLater();
        }
        m_questions = new QWidget(m_card);
        (new QVBoxLayout(m_questions))->setContentsMargins({});
        m_column->insertWidget(1, m_questions);
        const bool isUnpriced = outcome.refusal && outcome.refusal->key == ignoreKey;
        m_heading->setText(isUnpriced ? tr("Part of this job cannot be priced")
                                      : tr("To simulate this, a little more is needed"));
        m_layer->setVisible(!isUnpriced);
        if (isUnpriced) {
            offerToIgnore();
        } else {
            std::ranges::for_each(errors, [this](const Diagnostic& problem) { ask(problem); });
        }
        for (const std::string& name : neededVariables(m_document.scenario())) {
            askForVariable(name);
        }
        if (auto* first = m_questions->findChild<SettingField*>(); first != nullptr && hadFocus) {
            first->setFocus();
        }
    }
    if (!errors.empty()) {
        // Only what was mistyped here is shown as an error: the rest are questions.
        const auto obstacle = m_document.obstacle();
        const Diagnostics mistyped = obstacle && obstacle != outcome.refusal ? Diagnostics{*obstacle} : Diagnostics();
        const Json settings = writeSettings(m_document.scenario());
        for (auto* field : m_questions->findChildren<SettingField*>()) {
            field->refresh(settings, mistyped);
        }
    }
}

void MissingPrompt::ask(const Diagnostic& problem) {
    const Json& schema = schemaOf(problem.key);
    const bool hasField =
        schema.is_object() && (schema.value("type", "") != "object" || !settingChoices(problem.key).isEmpty());
    if (hasField) {
        auto* field = new SettingField(problem.key, m_questions);
        field->bind(m_document);
        m_questions->layout()->addWidget(field);
    }
    // A list to choose from needs no message that lists the choices.
    const bool unset = valueAt(writeSettings(m_document.scenario()), problem.key).is_null();
    if (problem.message.empty() || (hasField && unset && !settingChoices(problem.key).isEmpty())) {
        return;
    }
    QLabel* reason = plainLabel(m_questions, "muted");
    reason->setWordWrap(true);
    reason->setContentsMargins(0, 0, 0, 6);
    reason->setText(hasField ? sentenceAbout(tr("It"), problem.message) : sentenceOf(problem));
    m_questions->layout()->addWidget(reason);
}

void MissingPrompt::askForVariable(const std::string& name) {
    auto* value = new QLineEdit(m_questions);
    value->setObjectName("variable");
    value->setPlaceholderText(
        tr("The script's variable %1: type its value, then Enter").arg(QString::fromStdString(name)));
    value->setAccessibleName(QString::fromStdString(name));
    m_questions->layout()->addWidget(value);
    connect(value, &QLineEdit::returnPressed, this,
            [this, name, value] { emit variableGiven(name, value->text().trimmed().toStdString()); });
}

void MissingPrompt::offerToIgnore() {
    std::vector<std::string> names;
    for (const Unpriced& each : unpricedObstacles(m_document.scenario())) {
        QLabel* name = plainLabel(m_questions);
        name->setText(QString::fromStdString(each.name));
        QLabel* reason = plainLabel(m_questions, "muted");
        reason->setText(QString::fromStdString(each.reason));
        reason->setContentsMargins(0, 0, 0, 6);
        for (QLabel* label : {name, reason}) {
            label->setWordWrap(true);
            m_questions->layout()->addWidget(label);
        }
        names.push_back(each.name);
    }
    auto* ignore =
        new QPushButton(names.size() == 1 ? tr("Estimate without it") : tr("Estimate without them"), m_questions);
    ignore->setObjectName("ignoreUnpriced");
    m_questions->layout()->addWidget(ignore);
    connect(ignore, &QPushButton::clicked, this, [this, names] {
        m_document.set(std::string(ignoreKey), withIgnored(m_document.scenario(), names).ignore);
    });
}

} // namespace bubblescope
