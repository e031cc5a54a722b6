/* What `doctor` has found: a JSON list of objects with `check`, `level`, `message` and `cure`. */
#pragma once

#include <jansson.h>

#include "client/ctl/heap.h"

enum finding_level {
    FINDING_OK,
    FINDING_WARNING,
    FINDING_PROBLEM
};

void findings_add(json_t *findings, enum finding_level level, const char *check, const char *format,
                  ...) PRINTF_LIKE(4);
/* Says what to do about the last finding. */
void findings_cure(json_t *findings, const char *format, ...) PRINTF_LIKE(2);
size_t findings_count_problems(const json_t *findings);
void findings_print(const json_t *findings);
