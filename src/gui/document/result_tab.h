#pragma once

#include "gui/document/document.h"

namespace bubblescope {

/// Opens an optimiser's results beside the original. One that is still as it was opened gives way to the next, so
/// that browsing a list leaves one tab behind, not one for each click.
class ResultTab {
public:
    explicit ResultTab(Document& document) : m_document(document) {}

    void open(const Scenario& result, const Scenario& original, const QString& name, const QString& announcement);

private:
    Document& m_document;
    std::optional<Scenario> m_opened;
};

/// "A step takes 9.1 s, 10.8% less than the original's 10.2 s."
QString gainInWords(double stepTime, std::optional<double> originalStepTime, Units units);

/// A summary followed by any diagnostics.
QString withDiagnostics(const std::string& summary, const Diagnostics& diagnostics);

} // namespace bubblescope
