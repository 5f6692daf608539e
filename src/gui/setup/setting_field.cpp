#include "gui/setup/setting_field.h"

#include "gui/document/document.h"
#include "gui/setup/setting_rules.h"
#include "gui/setup/setting_text.h"
#include "gui/shell/theme.h"
#include "gui/widgets/count_box.h"
#include "gui/widgets/plain_text.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "scenario/schema.h"

#include <QCheckBox>
#include <QComboBox>
#include <QGridLayout>
#include <QHelpEvent>
#include <QLabel>
#include <QLineEdit>
#include <QListView>
#include <QStyledItemDelegate>
#include <QToolButton>
#include <QToolTip>
#include <nlohmann/json.hpp>

namespace bubblescope {

SettingField::SettingField(const std::string& key, QWidget* parent)
    : QWidget(parent), m_keyName(QString::fromStdString(key)), m_label(settingLabel(key)) {}

SettingField::~SettingField() {
    // An editor that loses the focus as it is destroyed would report to a field that is already gone.
    for (const QObject* child : children()) {
        child->disconnect(this);
    }
}

void SettingField::bind(Document& document) {
    m_document = &document;
    QWidget* input = makeEditor();
    input->setAccessibleName(m_label);
    input->setAccessibleDescription(QString::fromStdString(schemaOf(key()).value("description", "")));
    input->setFocusPolicy(Qt::StrongFocus);
    input->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    input->installEventFilter(this);
    setFocusProxy(input);
    if (m_line != nullptr) {
        connect(m_line, &QLineEdit::textEdited, this, [this] { m_typed = true; });
    }

    m_caption = new QLabel(m_label, this);
    m_caption->setWordWrap(true);
    m_caption->setBuddy(input);
    m_caption->setFixedWidth(fontMetrics().horizontalAdvance(tr("Across nodes, GB/s")) + 2);

    m_mark = new QToolButton(this);
    m_mark->setAccessibleName(tr("Reset %1").arg(m_label));
    m_mark->setFocusPolicy(Qt::NoFocus);
    m_mark->setFixedSize(20, 20);
    m_mark->setIconSize({14, 14});
    connect(m_mark, &QToolButton::clicked, this, [this] { commit({}); });

    m_error = plainLabel(this, "error");
    m_error->setWordWrap(true);
    m_error->hide();

    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->setSpacing(2);
    grid->addWidget(m_caption, 0, 0);
    grid->addWidget(input, 0, 1);
    grid->addWidget(m_mark, 0, 2);
    grid->addWidget(m_error, 1, 0, 1, 3);
    grid->setColumnStretch(1, 1);
}

QWidget* SettingField::makeEditor() {
    const Json& schema = schemaOf(key());
    const std::string type = schema.value("type", "");
    if (type == "boolean" && schema.contains("default")) {
        m_switch = new QCheckBox(this);
        connect(m_switch, &QCheckBox::clicked, this, [this](bool on) { commit(settingText(on)); });
        return m_switch;
    }
    if (const QStringList choices = settingChoices(key()); !choices.isEmpty()) {
        m_choice = new QComboBox(this);
        m_choice->setItemDelegate(new QStyledItemDelegate(m_choice));
        m_choice->setMaxVisibleItems(20);
        m_choice->addItem({});
        m_choice->addItems(choices);
        for (int index = 1; index < m_choice->count(); ++index) {
            m_choice->setItemData(index, asToolTip(choiceNote(key(), choices[index - 1])), Qt::ToolTipRole);
        }
        m_choice->view()->setMinimumWidth(m_choice->view()->sizeHintForColumn(0) + 24);
        connect(m_choice, &QComboBox::activated, this, [this](int index) {
            if (index > 0 || !m_firstIsValue) {
                commit(index > 0 ? m_choice->itemText(index) : QString());
            }
        });
        return m_choice;
    }
    if (type == "integer") {
        auto* box = new CountBox(schema.at("minimum"), schema.at("maximum"),
                                 m_doubling ? CountBox::Stepping::Doubling : CountBox::Stepping::ByOne, this);
        m_line = box->lineEdit();
        connect(box, &CountBox::editingFinished, this, &SettingField::commitTyping);
        connect(box, &CountBox::stepped, this, [this] { commit(m_line->text()); });
        return box;
    }
    m_line = new QLineEdit(this);
    m_line->setMaxLength(std::numeric_limits<int>::max());
    connect(m_line, &QLineEdit::editingFinished, this, &SettingField::commitTyping);
    return m_line;
}

void SettingField::commitTyping() {
    if (m_typed) {
        commit(m_line->text());
    }
}

void SettingField::commit(const QString& text) {
    m_typed = false;
    if (auto failure = failureOf([&] { m_document->set(key(), settingValue(key(), text)); })) {
        failure->key = key();
        // The text stays for the user to mend.
        m_typed = m_line != nullptr;
        m_document->setRejectedInput(failure);
    }
}

void SettingField::refresh(const Json& settings, const Diagnostics& problems) {
    const Json value = valueAt(settings, key());
    m_caption->setText(m_label + unitSuffix(key(), m_document->scenario()));
    const auto obstacle = m_document->obstacle();
    const bool rejected = obstacle && obstacle != m_document->outcome().refusal && obstacle->key == key();
    const bool typing = m_typed && editor()->hasFocus() && !hasError();
    if (!rejected && !typing) {
        showValue(value);
    }
    showProblems(problems, !value.is_null() && !value.is_object());
}

void SettingField::showValue(const Json& value) {
    const QString fallback = defaultText(key(), m_document->scenario(), m_document->outcome());
    const QString text = isTypedAsJson(key()) && !value.is_null() ? QString::fromStdString(value.dump())
                         : value.is_object()                      ? QString()
                                                                  : settingText(value);
    if (m_switch != nullptr) {
        m_switch->setChecked((text.isEmpty() ? fallback : text) == settingText(true));
    } else if (m_choice != nullptr) {
        const bool byStage = key() == "training.recompute" && m_document->scenario().training.recomputeLayers;
        const int index = text.isEmpty() || byStage ? 0 : m_choice->findText(text, Qt::MatchFixedString);
        QString first = fallback.isEmpty() ? tr("not set") : tr("%1 (default)").arg(fallback);
        if (value.is_object()) {
            first = QString::fromStdString(value.value("name", "as given"));
        } else if (byStage) {
            first = tr("by stage");
        } else if (index < 0) {
            first = text;
        }
        m_firstIsValue = value.is_object() || byStage || index < 0;
        m_choice->setItemText(0, first);
        m_choice->setCurrentIndex(std::max(index, 0));
        setStyleProperty(m_choice, "unset", value.is_null() && !byStage);
    } else {
        m_line->setPlaceholderText(key() == "name" ? m_document->title(m_document->current()) : fallback);
        if (m_line->text() != text) {
            m_line->setText(text);
            m_line->setCursorPosition(0);
        }
        m_typed = false;
    }
}

void SettingField::showProblems(const Diagnostics& problems, bool given) {
    QStringList errors;
    QStringList warnings;
    for (const Diagnostic& problem : problems) {
        if (problem.key.substr(0, problem.key.find('[')) == key()) {
            (problem.severity == Severity::Error ? errors : warnings) << sentenceAbout(m_label, problem.message);
        }
    }
    m_error->setText(errors.value(0));
    m_error->setVisible(!errors.isEmpty());
    m_warnings = warnings.join('\n');
    setStyleProperty(editor(), "invalid", !errors.isEmpty());

    QString mark;
    if (!warnings.isEmpty()) {
        mark = "warning";
    } else if (given) {
        mark = originOf(m_document->scenario(), key()).isUser() ? "origin-user" : "origin-file";
    }
    if (mark != m_markName) {
        m_markName = mark;
        m_mark->setIcon(mark.isEmpty() ? QIcon() : iconNamed(mark));
    }
    m_mark->setAttribute(Qt::WA_TransparentForMouseEvents, !mark.startsWith("origin"));
}

QString SettingField::errorText() const {
    return m_error->text();
}

QString SettingField::explanation() const {
    const Origin origin = originOf(m_document->scenario(), key());
    QString source = tr("From %1").arg(QString::fromStdString(origin.text()));
    if (origin.isUser()) {
        source = valueAt(writeSettings(m_document->scenario()), key()).is_null()
                     ? tr("Unset by you, so the default applies")
                     : tr("Set by you");
    } else if (origin == Origin()) {
        source = tr("Not set, so the default applies");
    }
    QString text = "<p>" + editor()->accessibleDescription().toHtmlEscaped() + "</p>";
    if (!m_warnings.isEmpty()) {
        text += "<p><b>" + m_warnings.toHtmlEscaped() + "</b></p>";
    }
    return text + "<p><code>" + m_keyName + "</code>" + (key() == "model" ? "" : "<br>" + source.toHtmlEscaped()) +
           (m_mark->underMouse() ? "<br>" + tr("Click to reset it.") : "") + "</p>";
}

bool SettingField::event(QEvent* event) {
    if (event->type() == QEvent::ToolTip && m_document != nullptr) {
        QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), explanation(), this);
        return true;
    }
    return QWidget::event(event);
}

bool SettingField::eventFilter(QObject* /*watched*/, QEvent* event) {
    // Scrolling past a field must not change it.
    if (event->type() == QEvent::Wheel && !editor()->hasFocus()) {
        event->ignore();
        return true;
    }
    if (event->type() != QEvent::ShortcutOverride || m_line == nullptr) {
        return false;
    }
    const auto* press = static_cast<QKeyEvent*>(event);
    if (press->key() == Qt::Key_Escape && m_typed) {
        m_typed = false;
        m_document->setRejectedInput({});
        refresh(writeSettings(m_document->scenario()), m_document->problems());
    }
    // Once the text is confirmed, Undo is the document's, not the editor's.
    return (press->matches(QKeySequence::Undo) || press->matches(QKeySequence::Redo)) && !m_typed;
}

} // namespace bubblescope
