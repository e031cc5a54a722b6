/* The worker's side of its contract with the broker (see daemon/common/control.h). */
#pragma once

/* Takes the three descriptors. The broker's messages then drive everything through loop_turn(). */
void worker_init(int control, int status, int activity);
