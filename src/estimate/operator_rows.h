#pragma once

#include "cluster/topology.h"
#include "estimate/layer_profile.h"
#include "estimate/priced_graph.h"

// An estimate's operators, in words and figures, for tables. Times are for one micro-batch on one device.
namespace bubblescope {

struct TensorRow {
    std::string name;      ///< Its key in estimator.placements.
    std::string placement; ///< On the tp ranks.
    std::string shape;
    std::string localShape;
    std::vector<std::string> choices; ///< The placements that it can be pinned to; none if the layout decides.
};

struct CollectiveRow {
    Collective collective = Collective::AllReduce;
    Traffic traffic = Traffic::Tensor;
    bool backward = false;
    std::string group; ///< "tp, 8 ranks on 1 node".
    double bytes = 0;  ///< Sent by one rank.
    double time = 0;
    double exposed = 0; ///< Before any overlap with other micro-batches.
    std::string reason;
};

struct OperatorRow {
    std::string name;
    std::string_view kind;
    TensorRow result;
    std::vector<TensorRow> weights;
    double flops = 0;
    double parameters = 0;
    double savedBytes = 0; ///< Without recompute; a tensor that several operators save counts in the last.
    double forward = 0;
    double backwardInput = 0;
    double backwardWeight = 0;
    Bound bound = Bound::Memory; ///< Of the forward.
    std::vector<CollectiveRow> collectives;
};

struct LayerRows {
    std::string name;
    std::vector<OperatorRow> operators;
};

/// One entry for each kind of layer of a model, or one for a whole graph. Empty for a measured profile.
std::vector<LayerRows> operatorRowsOf(const LayerProfile& profile);

} // namespace bubblescope
