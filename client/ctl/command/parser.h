/* Reads the command line. Options and operands mix freely, "--" ends the options, and a word that
 * reads as a negative number is an operand. */
#pragma once

#include "client/ctl/command/call.h"

struct parser {
    struct call call;
    bool options_ended;
    /* The option whose value the next word is. */
    const struct option_spec *awaiting;
};

/* Takes the words one by one, so that completion can ask what may come next. */
void parser_init(struct parser *parser, size_t most_words);
void parser_deinit(struct parser *parser);
clcd_status parser_take(struct parser *parser, char *word);
/* Checks that nothing is missing or left over. */
clcd_status parser_finish(const struct parser *parser);
