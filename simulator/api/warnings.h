// Findings and warnings at a line of the host's code.
#pragma once

#include <string>
#include <string_view>

#include "api/api.h"

namespace cudasim::runtime {

// For a slip that a correct program may also make. Prints FILE:LINE: warning: ..., once a line.
void warn(const CallStack& where, const std::string& what);

void publish_at(const CallStack& where, FindingKind kind, const std::string& what,
                const std::string& fix);

// Whether the user's line calls a function whose name starts so, and each such call is a statement
// by itself. Nobody sees what those return.
bool caller_drops_result(std::string_view prefix);

// A <<<...>>> launch returns nothing, so its failure is easily missed. It is held back, and becomes
// a finding at the program's end unless its thread has asked for the last error by then.
void hold_failed_launch(const std::string& what, const std::string& fix);
void forget_failed_launches();
void report_failed_launches();

}  // namespace cudasim::runtime
