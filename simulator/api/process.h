// What the simulator does as the program starts and ends.
#pragma once

namespace cudasim::runtime {

// For each call that uses a device.
void note_use_of_device();

// Prints what waits for the end of the program, in case the program sets it right before then.
void report_held_back();

// Completes the reports and prints the summary. Exits with 1 if there were findings.
void finish_process();

}  // namespace cudasim::runtime
