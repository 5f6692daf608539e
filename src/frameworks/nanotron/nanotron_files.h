#pragma once

#include "frameworks/export_dialect.h"
#include "scenario/importer.h"

namespace bubblescope {

// The rules are those of nanotron at commit 2411b022.

const Importer& nanotronImporter();
const ExportDialect& nanotronDialect();

} // namespace bubblescope
