// Ctrl-C, SIGTERM and SIGHUP become an exception, so that destructors stop what was started.
#pragma once

#include "core/text/clock.h"

namespace pawl {

void catch_interrupts();

// Throws Interrupted once for each signal, so that the clean-up after it can still start processes.
void throw_if_interrupted();
// Whether throw_if_interrupted() would throw. Any thread may ask.
[[nodiscard]] bool is_interrupt_pending();

void sleep_unless_interrupted(Seconds duration);

}  // namespace pawl
