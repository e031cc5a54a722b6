/* Threads of the library's own. */
#pragma once

#include <pthread.h>

/* As pthread_create(). The thread blocks every signal, which are all the program's. */
int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *context);
