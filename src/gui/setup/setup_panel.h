#pragma once

#include "gui/document/document.h"

#include <QWidget>

#include <memory>

class QGroupBox;
class QMenuBar;
class QPushButton;

namespace Ui {
class SetupPanel;
}

namespace bubblescope {

class CommandMatches;
class SettingField;

/// Every setting of the current scenario. The form places the usual ones in sections; each section's `covers`
/// property names the keys whose remaining fields it holds under "more", so a new key of the schema needs no form.
class SetupPanel : public QWidget {
    Q_OBJECT
public:
    explicit SetupPanel(Document& document, QWidget* parent = nullptr);
    ~SetupPanel() override;

    /// The key's field, or the nearest one above or below it; null when there is none.
    [[nodiscard]] SettingField* field(const std::string& key) const;
    /// Shows and focuses that field. False when there is none.
    bool reveal(const std::string& key);
    void focusFilter();
    /// The filter then finds these menus' commands too.
    void offerCommandsOf(const QMenuBar& menus);

private:
    struct Section {
        QGroupBox* box = nullptr;
        QPushButton* more = nullptr;
        std::vector<SettingField*> fields;
        std::size_t usual = 0; ///< The first this many show without "more".
    };

    void addRemainingFields(const std::string& key, const Json& schema);
    void takeFirstMatch();
    void refresh();
    void refreshSection(const Section& section, const Json& settings, const Diagnostics& problems);

    Document& m_document;
    std::unique_ptr<Ui::SetupPanel> m_ui;
    std::vector<Section> m_sections;
    CommandMatches* m_commands = nullptr;
};

} // namespace bubblescope
