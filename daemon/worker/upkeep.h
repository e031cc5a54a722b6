/* What a worker does by the clock, and its orderly end. */
#pragma once

void upkeep_start(void);
/* A client has been handed over. */
void upkeep_count_client(void);
/* Drops the clients, saves everything and exits. If saving fails, the worker goes on. */
void upkeep_stop(void);
