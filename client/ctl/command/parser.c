#include "client/ctl/command/parser.h"

#include <ctype.h>
#include <string.h>

#include "client/ctl/command/catalog.h"
#include "client/ctl/command/suggestion.h"

void parser_init(struct parser *parser, size_t most_words)
{
    *parser = (struct parser){0};
    parser->call.operands = heap_array(most_words + 1, sizeof *parser->call.operands);
    parser->call.options = heap_array(most_words, sizeof *parser->call.options);
}

void parser_deinit(struct parser *parser)
{
    free(parser->call.operands);
    free(parser->call.options);
}

static bool is_option(const char *word)
{
    if (word[0] != '-' || word[1] == '\0' || word[1] == '.' || isdigit((unsigned char)word[1]))
        return false;
    char *rest;
    (void)strtod(word, &rest);
    return rest == word || (*rest != '\0' && *rest != ',');
}

static bool is_choice(const char *choices, const char *value)
{
    for (size_t length; *choices; choices += length + (choices[length] == '|')) {
        length = strcspn(choices, "|");
        if (strlen(value) == length && strncmp(choices, value, length) == 0)
            return true;
    }
    return false;
}

static clcd_status add_option(struct parser *parser, const struct option_spec *spec,
                              const char *value)
{
    parser->awaiting = NULL;
    if (spec->value && strchr(spec->value, '|') && !is_choice(spec->value, value))
        return misuse("%s is one of %s, not \"%s\"", spec->name, spec->value, value);
    parser->call.options[parser->call.option_count++] = (struct given_option){spec, value};
    return CLCD_OK;
}

static void offer_options(struct suggestion *suggestion, const struct option_spec *options)
{
    for (; options && options->name; options++)
        suggestion_offer(suggestion, options->name);
}

static clcd_status refuse_option(const struct verb *verb, const char *word)
{
    struct suggestion suggestion = {.typed = word};
    offer_options(&suggestion, verb ? verb->options : NULL);
    offer_options(&suggestion, global_options);
    const char *subject = verb ? verb->name : "clcdctl";
    if (suggestion.best)
        return misuse("%s has no option %s; did you mean %s?", subject, word, suggestion.best);
    return misuse("%s has no option %s%s", subject, word,
                  verb ? "" : "; a verb's own options go after the verb");
}

/* A value follows an equals sign, or directly after a short option as in -DN=4. */
static clcd_status take_option(struct parser *parser, const char *word)
{
    if (strcmp(word, "-h") == 0)
        word = "--help";
    bool is_long = word[1] == '-';
    size_t length = is_long ? strcspn(word, "=") : 2;
    const struct option_spec *spec = verb_option(parser->call.verb, word, length);
    if (!spec)
        return refuse_option(parser->call.verb, word);
    if (word[length] != '\0')
        return spec->value ? add_option(parser, spec, word + length + is_long)
                           : misuse("%s takes no value", spec->name);
    if (!spec->value)
        return add_option(parser, spec, "");
    parser->awaiting = spec;
    return CLCD_OK;
}

clcd_status parser_take(struct parser *parser, char *word)
{
    struct call *call = &parser->call;
    if (parser->awaiting)
        return add_option(parser, parser->awaiting, word);
    if (!parser->options_ended && strcmp(word, "--") == 0) {
        parser->options_ended = true;
        return CLCD_OK;
    }
    if (!parser->options_ended && is_option(word))
        return take_option(parser, word);
    if (!call->verb)
        return catalog_find(word, &call->verb);
    if (strcmp(verb_operand(call->verb, call->operand_count).name, "PROGRAM") == 0)
        parser->options_ended = true;
    call->operands[call->operand_count++] = word;
    return CLCD_OK;
}

clcd_status parser_finish(const struct parser *parser)
{
    const struct call *call = &parser->call;
    if (parser->awaiting)
        return misuse("%s needs %s after it", parser->awaiting->name, parser->awaiting->value);
    if (!call->verb)
        return misuse("say what to do, such as status, ls, put, get, run or exec");
    struct operand_spec next = verb_operand(call->verb, call->operand_count);
    if (!next.optional)
        return misuse("%s is missing: clcdctl %s %s", next.name, call->verb->name,
                      call->verb->operands);
    for (size_t i = 0; i < call->operand_count; i++) {
        if (verb_operand(call->verb, i).name[0] == '\0')
            return misuse("%s has no use for \"%s\"", call->verb->name, call->operands[i]);
    }
    return CLCD_OK;
}
