#include "frameworks/framework.h"
#include "frameworks/megatron/megatron_files.h"
#include "frameworks/nemo/nemo_files.h"

namespace bubblescope {

const FrameworkFolder& nemoFolder() {
    const ExportDialect* const flags = &megatronDialect();
    static const FrameworkFolder folder{
        .importers = {&bridgeImporter(), &nemoRecipeImporter(), &nemoImporter(), &hydraLaunchImporter()},
        .writable = {{&nemoImporter(), flags, editedNemoConfig},
                     {&hydraLaunchImporter(), flags, editedHydraLaunch},
                     {&nemoRecipeImporter(), flags, editedNemoRecipe},
                     {&bridgeImporter(), flags, editedBridgeConfig}},
        .logs = {&bridgeLog()}};
    return folder;
}

} // namespace bubblescope
