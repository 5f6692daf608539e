#include "gui/setup/setup_panel.h"

#include "frameworks/option_names.h"
#include "gui/setup/command_matches.h"
#include "gui/setup/setting_field.h"
#include "gui/setup/setting_rules.h"
#include "gui/setup/setting_text.h"
#include "gui/shell/theme.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "scenario/schema.h"
#include "setup/key_scope.h"
#include "ui_setup_panel.h"

#include <QPushButton>
#include <QSettings>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace bubblescope {
namespace {

/// Values by stage are in the grid, and the other lists of records and maps have panels of their own.
bool suitsAField(const std::string& key, const Json& schema) {
    return isTypedAsJson(key) || (!schema.contains("anyOf") && schema.value("type", "") != "object" && key != "order" &&
                                  valueAt(schema, "items.type") != "object");
}

bool matchesFilter(const SettingField& field, const QString& filter) {
    if (filter.isEmpty()) {
        return true;
    }
    QString text =
        field.label() + ' ' + QString::fromStdString(field.key()) + ' ' + field.editor()->accessibleDescription();
    for (const std::string& name : optionNamesOf(field.key())) {
        text += ' ' + QString::fromStdString(name);
    }
    // A pasted flag may bring its value along, and scripts write a flag's name with either sign.
    const QString wanted = filter.startsWith("--") ? filter.mid(2).section(' ', 0, 0).section('=', 0, 0) : filter;
    text.replace('-', '_');
    return std::ranges::all_of(QString(wanted).replace('-', '_').split(' '),
                               [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
}

} // namespace

SetupPanel::SetupPanel(Document& document, QWidget* parent)
    : QWidget(parent), m_document(document), m_ui(std::make_unique<Ui::SetupPanel>()) {
    m_ui->setupUi(this);
    m_ui->filter->addAction(iconNamed("search"), QLineEdit::LeadingPosition);
    for (auto* box : findChildren<QGroupBox*>()) {
        const auto placed = box->findChildren<SettingField*>();
        m_sections.push_back({box, nullptr, {placed.begin(), placed.end()}, static_cast<std::size_t>(placed.size())});
    }
    addRemainingFields("", scenarioSchema());

    for (Section& section : m_sections) {
        for (SettingField* each : section.fields) {
            each->bind(document);
        }
        section.more = new QPushButton(section.box);
        section.more->setProperty("role", "link");
        section.more->setCheckable(true);
        section.box->layout()->addWidget(section.more);
        // Joining the panel anew puts the box right before its editors in the order of the Tab key.
        const int place = m_ui->sections->indexOf(section.box);
        section.box->setParent(nullptr);
        m_ui->sections->insertWidget(place, section.box);
        connect(section.more, &QPushButton::toggled, this, &SetupPanel::refresh);

        const QString remembered = "setup/" + section.box->objectName();
        section.box->setChecked(QSettings().value(remembered, section.box->isChecked()).toBool());
        connect(section.box, &QGroupBox::toggled, this, [this, remembered](bool open) {
            QSettings().setValue(remembered, open);
            refresh();
        });
    }
    connect(&document, &Document::wasReset, m_ui->filter, &QLineEdit::clear);
    connect(m_ui->filter, &QLineEdit::returnPressed, this, &SetupPanel::takeFirstMatch);
    connect(m_ui->filter, &QLineEdit::textChanged, this, &SetupPanel::refresh);
    connect(&document, &Document::problemsChanged, this, &SetupPanel::refresh);
    refresh();
}

SetupPanel::~SetupPanel() = default;

void SetupPanel::addRemainingFields(const std::string& key, const Json& schema) {
    if (schema.contains("properties")) {
        for (const auto& item : schema.at("properties").items()) {
            addRemainingFields(key.empty() ? item.key() : key + '.' + item.key(), item.value());
        }
        return;
    }
    const SettingField* nearest = field(key);
    if (!suitsAField(key, schema) || (nearest != nullptr && nearest->key() == key)) {
        return;
    }
    // The section that names the longest part of the key takes it.
    Section* home = nullptr;
    qsizetype longest = 0;
    for (Section& section : m_sections) {
        for (const QString& covered : section.box->property("covers").toString().split(' ')) {
            if (covered.size() > longest && isKeyWithin(key, covered.toStdString())) {
                home = &section;
                longest = covered.size();
            }
        }
    }
    if (home != nullptr) {
        home->box->layout()->addWidget(home->fields.emplace_back(new SettingField(key, home->box)));
    }
}

SettingField* SetupPanel::field(const std::string& key) const {
    SettingField* nearest = nullptr;
    for (const Section& section : m_sections) {
        for (SettingField* each : section.fields) {
            if (each->key() == key.substr(0, key.find('['))) {
                return each;
            }
            if (nearest == nullptr && (isKeyWithin(each->key(), key) || isKeyWithin(key, each->key()))) {
                nearest = each;
            }
        }
    }
    return nearest;
}

bool SetupPanel::reveal(const std::string& key) {
    SettingField* wanted = key.empty() ? nullptr : field(key);
    for (const Section& section : m_sections) {
        if (const auto place = std::ranges::find(section.fields, wanted); place != section.fields.end()) {
            m_ui->filter->clear();
            section.box->setChecked(true);
            if (std::cmp_greater_equal(place - section.fields.begin(), section.usual)) {
                section.more->setChecked(true);
            }
            section.box->show();
            wanted->show();
            wanted->setFocus(Qt::ShortcutFocusReason);
            // The sections move once their layouts have run.
            QMetaObject::invokeMethod(
                this,
                [this, wanted] {
                    QCoreApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
                    m_ui->scroller->ensureWidgetVisible(wanted, 0, height() / 2);
                },
                Qt::QueuedConnection);
        }
    }
    return wanted != nullptr;
}

void SetupPanel::focusFilter() {
    m_ui->filter->setFocus(Qt::ShortcutFocusReason);
    m_ui->filter->selectAll();
}

void SetupPanel::offerCommandsOf(const QMenuBar& menus) {
    m_commands = new CommandMatches(menus, this);
    m_ui->sections->insertWidget(static_cast<int>(m_sections.size()), m_commands);
    connect(m_commands, &CommandMatches::chosen, m_ui->filter, &QLineEdit::clear);
}

void SetupPanel::takeFirstMatch() {
    for (const Section& section : m_sections) {
        if (const auto first = std::ranges::find_if(section.fields, &QWidget::isVisible);
            first != section.fields.end()) {
            return (*first)->setFocus(Qt::ShortcutFocusReason);
        }
    }
    if (m_commands != nullptr) {
        m_commands->runFirst();
    }
}

void SetupPanel::refresh() {
    const Json settings = writeSettings(m_document.scenario());
    const Diagnostics problems = m_document.problems();
    for (const Section& section : m_sections) {
        refreshSection(section, settings, problems);
    }
    const bool anyCommand = m_commands != nullptr && m_commands->showMatches(m_ui->filter->text().trimmed());
    m_ui->noMatch->setVisible(
        !anyCommand && std::ranges::all_of(m_sections, [](const Section& each) { return each.box->isHidden(); }));
}

void SetupPanel::refreshSection(const Section& section, const Json& settings, const Diagnostics& problems) {
    const QString filter = m_ui->filter->text().trimmed();
    int relevant = 0;
    int further = 0;
    bool anyShown = false;
    for (std::size_t index = 0; index < section.fields.size(); ++index) {
        SettingField* each = section.fields[index];
        const std::string key = each->key();
        const bool faulty = std::ranges::any_of(problems, [&](const Diagnostic& problem) {
            return problem.severity == Severity::Error && problem.key == key;
        });
        const bool applies = faulty || (settingApplies(key, m_document.scenario()) && matchesFilter(*each, filter));
        const bool usual = index < section.usual;
        const bool unfolded = section.box->isChecked() && (usual || section.more->isChecked());
        const bool shown = applies && (unfolded || faulty || !filter.isEmpty());
        relevant += applies ? 1 : 0;
        further += applies && !usual ? 1 : 0;
        anyShown = anyShown || shown;
        if (shown || !each->isHidden()) {
            each->refresh(settings, problems);
            // A folded group box disables its children, but a match or an error stays editable.
            each->setEnabled(true);
        }
        each->setVisible(shown);
    }
    section.more->setText(section.more->isChecked() ? tr("Fewer") : tr("%1 more").arg(further));
    section.more->setVisible(further > 0 && filter.isEmpty() && section.box->isChecked());
    section.box->layout()->setContentsMargins(14, 0, 4, anyShown ? 8 : 0);
    section.box->setVisible(relevant > 0);
}

} // namespace bubblescope
