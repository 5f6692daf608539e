#pragma once

#include "base/diagnostic.h"
#include "base/json.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QToolButton;

namespace bubblescope {

class Document;

/// One dotted key of the current scenario: its label, an editor that suits its schema, a mark for where the value
/// came from, and any error. A form sets the properties, and the form's owner calls bind().
class SettingField : public QWidget {
    Q_OBJECT
    Q_PROPERTY(QString key MEMBER m_keyName)
    Q_PROPERTY(QString label MEMBER m_label)
    Q_PROPERTY(bool doubling MEMBER m_doubling)
public:
    explicit SettingField(QWidget* parent = nullptr) : QWidget(parent) {}
    SettingField(const std::string& key, QWidget* parent);
    ~SettingField() override;

    void bind(Document& document);
    /// `settings` is the current scenario as JSON, which the caller writes once for all its fields.
    void refresh(const Json& settings, const Diagnostics& problems);

    [[nodiscard]] std::string key() const { return m_keyName.toStdString(); }
    [[nodiscard]] QString label() const { return m_label; }
    [[nodiscard]] QWidget* editor() const { return focusProxy(); }
    [[nodiscard]] bool hasError() const { return !errorText().isEmpty(); }
    [[nodiscard]] QString errorText() const;
    /// Rich text: what the setting does, its key and where its value came from.
    [[nodiscard]] QString explanation() const;

protected:
    bool event(QEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    QWidget* makeEditor();
    void commitTyping();
    void commit(const QString& text);
    void showValue(const Json& value);
    void showProblems(const Diagnostics& problems, bool given);

    QString m_keyName;
    QString m_label;
    bool m_doubling = false; ///< The arrows double and halve, for sizes that come in powers of two.
    Document* m_document = nullptr;
    QLabel* m_caption = nullptr;
    QLineEdit* m_line = nullptr; ///< One of these three is the editor.
    QComboBox* m_choice = nullptr;
    QCheckBox* m_switch = nullptr;
    QToolButton* m_mark = nullptr;
    QString m_markName;
    QLabel* m_error = nullptr;
    QString m_warnings;
    bool m_typed = false;        ///< The text is the user's, and not yet the scenario's.
    bool m_firstIsValue = false; ///< The first choice describes a value that is in no list, rather than the default.
};

} // namespace bubblescope
