#include "frameworks/sapp/sapp.h"

#include "frameworks/registry.h"

namespace bubblescope {

const Importer& sappLayersImporter();
const Importer& dryRunImporter();
const Importer& sappPlanImporter();

const FrameworkFolder& sappFolder() {
    static const FrameworkFolder folder{{&sappLayersImporter(), &dryRunImporter(), &sappPlanImporter()}};
    return folder;
}

const Framework& sappTarget() {
    return frameworkNamed("mindformers");
}

} // namespace bubblescope
