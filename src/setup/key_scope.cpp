#include "setup/key_scope.h"

#include "scenario/key.h"
#include "scenario/layering.h"
#include "setup/idle_settings.h"

#include <algorithm>

namespace bubblescope {
namespace {

bool isAnyOf(const std::string& key, std::initializer_list<Key> parents) {
    return std::ranges::any_of(parents, [&](std::string_view parent) { return isKeyWithin(key, parent); });
}

bool concernsExperts(const std::string& key) {
    return isAnyOf(key,
                   {"search.ep", "search.expert_tp", "parallel.ep", "parallel.expert_tp", "training.moe_routing",
                    "training.moe_dispatcher", "training.overlap.ep", "model.top_k", "model.expert_ffn_hidden",
                    "model.shared_expert_ffn_hidden", "model.dense_layers", "model.dense_layer_indices",
                    "model.router_bias", "model.shared_expert_gate", "model.expert_groups",
                    "model.expert_groups_per_token", "training.expert_capacity", "training.overlap.shared_experts"});
}

} // namespace

bool settingApplies(const std::string& key, const Scenario& scenario) {
    const CostSource source = costSourceOf(scenario);
    const bool transformer = source == CostSource::Model || source == CostSource::None ||
                             (scenario.model && hasPredictionBesideTrace(scenario));
    if (isAnyOf(key,
                {"name", "annotations", "parallel.pp", "parallel.vpp", "parallel.schedule", "parallel.microbatches",
                 "parallel.microbatches_per_run", "parallel.seq_splits", "p2p", "memory_limit", "training.mode"})) {
        return true;
    }
    if (key == "parallel.group_size") {
        return scenario.parallel.schedule.value_or("interleaved") == "interleaved" && *scenario.parallel.vpp > 1;
    }
    if (isKeyWithin(key, "stages")) {
        return source == CostSource::Stages;
    }
    if (isKeyWithin(key, "layer_profile")) {
        return source == CostSource::LayerProfile;
    }
    if (isKeyWithin(key, "graph")) {
        return source == CostSource::Graph;
    }
    if (key == "training.recompute") {
        return source != CostSource::Stages || transformer;
    }
    if (isAnyOf(key, {"training.images", "parallel.splits_vision", "model.vision"})) {
        return transformer && scenario.model && scenario.model->vision;
    }
    if (key == "training.encoder_seq_len") {
        return transformer && scenario.model && *scenario.model->encoderLayers > 0;
    }
    if (concernsExperts(key)) {
        return transformer && scenario.model && *scenario.model->experts > 0;
    }
    if (isAnyOf(key, {"model", "search", "training.seq_len", "training.flash_attention", "training.cp_mode",
                      "training.mask_tensor", "parallel.mtp_stage", "parallel.whole_embedding", "parallel.cp",
                      "parallel.sequence_parallel", "training.lora", "training.frozen", "training.document_lengths",
                      "training.document_histogram", "training.packing"})) {
        return transformer;
    }
    return transformer || source == CostSource::Graph;
}

} // namespace bubblescope
