#pragma once

#include "gui/document/document.h"

#include <QWidget>

class QLabel;
class QPushButton;
class QVBoxLayout;

namespace bubblescope {

/// Stands in for the charts until a scenario can be simulated, and asks for just what it lacks.
class MissingPrompt : public QWidget {
    Q_OBJECT
public:
    explicit MissingPrompt(Document& document, QWidget* parent = nullptr);

signals:
    void variableGiven(const std::string& name, const std::string& value);
    void layeringRequested();

private:
    void refresh();
    void ask(const Diagnostic& problem);
    void askForVariable(const std::string& name);
    void offerToIgnore();

    Document& m_document;
    QWidget* m_card;
    QWidget* m_questions = nullptr;
    QVBoxLayout* m_column;
    QLabel* m_heading;
    QPushButton* m_layer;
    Diagnostics m_asked;
};

} // namespace bubblescope
