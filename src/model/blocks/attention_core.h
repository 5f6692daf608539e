#pragma once

#include "model/blocks/block.h"

namespace bubblescope {

/// Each as [batch, sequence, heads, width].
struct Heads {
    int query;
    int key;
    int value;
};

/// Which keys a query sees.
struct Mask {
    double window = 0;         ///< 0 for none.
    bool chunked = false;      ///< The window does not slide.
    double compression = 0;    ///< Beyond the window it sees one key for so many tokens; 0 for none.
    double mostCompressed = 0; ///< But no more than these; 0 for no limit.
    bool ofContext = false;    ///< It sees all of another sequence.
};

/// The mean number of keys that a query sees, over the documents in the sequences.
double keysSeen(const Expansion& expansion, const Mask& mask);

/// Attention itself, with what context parallelism exchanges around it. It gives [batch, sequence, heads, width].
int addAttentionCore(LayerBuilder& layer, Heads heads, const Mask& mask, double widening = 1);

/// Scores every earlier key for each query, and keeps the places of the best. `keys` are its own narrow ones.
void addIndexer(LayerBuilder& layer, const BlockSpec& spec, int input, int latentQuery, int keys, double keysScored);

/// Refuses heads that the tp ranks cannot share, and warns where they must copy some.
void checkHeads(const ParallelSizes& sizes, std::int64_t heads, std::int64_t kvHeads, Diagnostics& diagnostics);

} // namespace bubblescope
