#pragma once

#include "gui/document/document.h"
#include "gui/setup/stage_values.h"
#include "gui/setup/typed_numbers.h"

#include <QAbstractTableModel>

namespace bubblescope {

/// A column for each rank, and a row for each chunk of each quantity. The last row is each rank's peak memory.
class StageGridModel : public QAbstractTableModel {
    Q_OBJECT
public:
    explicit StageGridModel(Document& document, QObject* parent = nullptr);

    [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    [[nodiscard]] Qt::ItemFlags flags(const QModelIndex& index) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;

    /// Writes the cells of the text from `corner` on, as one edit. A lone number fills `selection` too.
    bool paste(const QModelIndex& corner, const QString& text, const QModelIndexList& selection = {});
    /// Unsets the quantities of these cells.
    void resetQuantities(const QModelIndexList& cells);
    /// Between the stages of two cells.
    bool moveLayer(const QModelIndex& from, const QModelIndex& to);

    /// Rich text that names the colours of the layers' strips. Empty where there are none.
    [[nodiscard]] QString legend() const;
    [[nodiscard]] bool hasLayers() const;
    [[nodiscard]] bool holdsLayers(const QModelIndex& index) const;
    /// The layers' cell of the stage `steps` after this cell's; invalid past either end.
    [[nodiscard]] QModelIndex neighbourOf(const QModelIndex& index, int steps) const;
    /// The first cell of the key's quantity; invalid when the grid does not hold it.
    [[nodiscard]] QModelIndex indexOf(const std::string& key) const;

signals:
    /// An edit was not made. Plain text.
    void refused(const QString& reason);

private:
    struct Row {
        std::size_t quantity = 0;
        int chunk = 0;

        bool operator==(const Row&) const = default;
    };

    void refresh();
    bool attempt(const std::function<void()>& edit);
    void write(StageValues& values, int row, int rank, double value) const;
    [[nodiscard]] bool isResult(int row) const { return row == std::ssize(m_rows); }
    [[nodiscard]] int stageAt(const QModelIndex& index) const;
    [[nodiscard]] QVariant inputData(const QModelIndex& index, int role) const;
    [[nodiscard]] QVariant memoryData(int rank, int role) const;
    /// The kind of each layer in a Layers cell. Empty where all the model's layers are alike.
    [[nodiscard]] std::span<const int> kindsAt(const QModelIndex& index) const;
    [[nodiscard]] QString kindsText(const QModelIndex& index) const;

    Document& m_document;
    StageValues m_values;
    std::vector<Row> m_rows;
    std::vector<double> m_largest; ///< Of each quantity, for shading.
};

} // namespace bubblescope
