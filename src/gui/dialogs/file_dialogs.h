#pragma once

#include "project/outputs.h"

#include <QStringList>

#include <filesystem>

class QWidget;

// File dialogs that start where the last one ended. Cancelling gives an empty result.
namespace bubblescope {

QStringList askForFiles(QWidget* parent, const QString& title);
QString askForFolder(QWidget* parent, const QString& title);
/// Suggests `name` with the suffix, and adds the suffix to a name typed without one. It asks before any file is
/// replaced, and says so if that file is not one that Bubblescope wrote as this kind.
QString askWhereToSave(QWidget* parent, OutputKind kind, const QString& title, const QString& name,
                       const QString& suffix);

std::filesystem::path pathOf(const QString& text);
QString textOf(const std::filesystem::path& path);

} // namespace bubblescope
