#pragma once

#include "gui/document/document.h"
#include "project/outputs.h"
#include "report/order_export.h"

// Each asks where to save, and writes off the GUI thread, in a job that the document owns.
namespace bubblescope {

void saveText(Document& document, QWidget* parent, OutputKind kind, const QString& title, const QString& suffix,
              const std::function<std::string()>& text);

/// Of the current evaluation, which there must be.
void saveOrder(Document& document, QWidget* parent, OrderCsvForm form);
void saveChromeTrace(Document& document, QWidget* parent);

} // namespace bubblescope
