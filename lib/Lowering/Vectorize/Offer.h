// `softmax.offer`, one tile at a time.

#ifndef SOFTMAX_LOWERING_VECTORIZE_OFFER_H
#define SOFTMAX_LOWERING_VECTORIZE_OFFER_H

#include "Vectorize/Tiles.h"

namespace mlir::softmax {

/// `operands` are those of the op, with the tile's values.
void offerTile(CodeBuilder &b, OfferOp::Adaptor operands, const Tile &tile);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_VECTORIZE_OFFER_H
