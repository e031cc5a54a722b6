/* A verb declares its command line once, for parsing, help and completion alike. */
#pragma once

#include "client/ctl/outcome.h"

struct option_spec {
    const char *name;  /* with its dashes */
    const char *value; /* such as "SECONDS", or the choices as "a|b"; NULL for a flag */
    const char *help;
};

/* A list of options ends with one that has no name. */
#define OPTIONS(...) ((const struct option_spec[]){__VA_ARGS__, {NULL, NULL, NULL}})

struct call;

struct verb {
    const char *name;
    /* One word for each: NAME is required, [NAME] is not, and NAME... repeats. From an operand
     * called PROGRAM on, the words are the program's and not clcdctl's. */
    const char *operands;
    const char *summary;
    const char *details;
    const char *examples;
    const struct option_spec *options;
    clcd_status (*run)(const struct call *call);
};

extern const struct option_spec global_options[];

/* The verb's own option of that name, or a global one, or NULL. `verb` may be NULL. */
const struct option_spec *verb_option(const struct verb *verb, const char *name, size_t length);

struct operand_spec {
    char name[16]; /* empty if the verb takes no operand at that place */
    bool optional;
};

struct operand_spec verb_operand(const struct verb *verb, size_t index);
