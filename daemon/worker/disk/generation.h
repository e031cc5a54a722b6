/* The pool's one counter of changes. A file reserves numbers in advance, so that a worker that
 * starts after a crash continues above all that its predecessor could have handed out. */
#pragma once

#include <stdint.h>

/* `highest` is the greatest generation in any checkpoint. */
void generations_open(uint64_t highest);
/* Reserves more when the numbers run low; for a timer. */
void generations_renew(void);
/* At an orderly end, gives back the numbers that were not used. */
void generations_close(void);

uint64_t generation_next(void);
