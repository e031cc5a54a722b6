#include "client/ctl/command/suggestion.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#define LONGEST_WORD 32

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Counts the letters inserted, removed, changed, and swapped with a neighbour. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t costs[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t cost = i + j;
            if (i > 0 && j > 0)
                cost = MIN(MIN(costs[i - 1][j], costs[i][j - 1]) + 1,
                           costs[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost = MIN(cost, costs[i - 2][j - 2] + 1);
            costs[i][j] = cost;
        }
    }
    return costs[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *word)
{
    const char *typed = suggestion->typed + strspn(suggestion->typed, "-");
    const char *bare = word + strspn(word, "-");
    size_t length = strcspn(typed, "=");
    if (length == 0 || length > LONGEST_WORD || strlen(bare) > LONGEST_WORD)
        return;
    size_t distance = edit_distance(typed, length, bare, strlen(bare));
    bool abbreviates = length >= 3 && strncmp(typed, bare, length) == 0;
    bool close = distance <= (length > 4 ? 2U : 1U) || abbreviates;
    if (close && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = word;
        suggestion->distance = distance;
    }
}
