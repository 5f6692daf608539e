#pragma once

#include "frameworks/export_dialect.h"
#include "frameworks/framework.h"

#include <span>

namespace bubblescope {

using FrameworkList = std::span<const Framework* const>;

/// In the order in which their importers are asked to recognise a file.
std::span<const FrameworkFolder* const> frameworkFolders();
LogFormats logFormats();

FrameworkList frameworks();
std::vector<std::string> frameworkNames(FrameworkList among = frameworks());

/// In any letter case. Refuses an unknown name.
const Framework& frameworkNamed(std::string_view name, FrameworkList among = frameworks());
/// Null if the scenario names none.
const Framework* frameworkOf(const Scenario& scenario, FrameworkList among = frameworks());

std::vector<const ExportDialect*> exportDialects();
/// Null for a file that launches nothing, such as a log.
const WritableFormat* writableFormatOf(const Importer& importer);
/// By its key, which is the value of --to. Refuses an unknown one.
const ExportDialect& exportDialectNamed(std::string_view key);
/// For a plan that is held to no framework.
const ExportDialect& mostExpressiveDialect();

} // namespace bubblescope
