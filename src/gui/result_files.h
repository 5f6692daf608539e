#pragma once

#include "formats/order_export.h"
#include "formats/outputs.h"
#include "gui/document.h"

// Each asks where to save, and writes off the GUI thread, in a job that the document owns.
namespace bubblescope {

void saveText(Document& document, QWidget* parent, OutputKind kind, const QString& title, const QString& suffix,
              const std::function<std::string()>& text);

/// Of the current evaluation, which there must be.
void saveOrder(Document& document, QWidget* parent, OrderCsvForm form);
void saveChromeTrace(Document& document, QWidget* parent);

} // namespace bubblescope
