// Handlers that serve a plain load or store for all its lanes at once. Most of the simulator's time
// is spent here.
#pragma once

#include "ir/instruction.h"

namespace cudasim {

struct WholeHandlers {
  Handler load, store, load_by_index, store_by_index;
};

// `extends` is for a signed element that is narrower than its register.
WholeHandlers whole_handlers(bool wide_address, unsigned element_bytes, bool extends);

}  // namespace cudasim
