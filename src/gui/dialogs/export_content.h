#pragma once

#include "gui/dialogs/export_dialog.h"

namespace bubblescope {

/// One export as the dialog's choices stand. It is a value, so a worker can draw from a copy.
struct ExportContent {
    ExportSource source;
    ExportDialog::Format format = ExportDialog::Format::ChartPng;
    ChartOptions options;
    double pixelRatio = 2;

    struct Preview {
        QImage page;
        int pages = 1;
        QSize size; ///< Of a page, at 96 pixels to the inch.
    };

    [[nodiscard]] bool isChart() const { return format <= ExportDialog::Format::ChartPdf; }
    [[nodiscard]] bool isTable() const { return format >= ExportDialog::Format::RanksCsv; }
    /// Whether a preview takes too little time to be worth waiting for a worker.
    [[nodiscard]] bool isQuick() const;

    [[nodiscard]] Table table() const;
    /// A chart has one page. A page past the last gives the last.
    [[nodiscard]] Preview preview(int page, const Progress& progress) const;
    [[nodiscard]] QImage chartImage(const Progress& progress) const;
    [[nodiscard]] std::string file(const Progress& progress) const;
};

} // namespace bubblescope
