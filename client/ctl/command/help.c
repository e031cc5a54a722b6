#include "client/ctl/command/help.h"

#include <stdio.h>
#include <string.h>

#include "client/ctl/command/catalog.h"

#define PAGE_WIDTH 79
#define OPTION_WIDTH 24

/* Fills lines with words, from column `indent` on, where the cursor already is. */
static void print_wrapped(const char *text, int indent)
{
    for (int column = indent; *text; text += *text == ' ') {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > PAGE_WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    putchar('\n');
}

/* A line of `text` is a paragraph, unless it starts with a space: then it stays as it is. */
static void print_paragraphs(const char *text)
{
    SCOPED_MEMORY char *copy = heap_copy(text);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        if (line[0] == ' ')
            puts(line);
        else
            print_wrapped(line, 0);
    }
}

static void print_options(const char *title, const struct option_spec *options)
{
    printf("\n%s:\n", title);
    for (; options->name; options++) {
        int width = printf("  %s %s", options->name, options->value ? options->value : "");
        if (width >= OPTION_WIDTH) {
            putchar('\n');
            width = 0;
        }
        printf("%*s", OPTION_WIDTH - width, "");
        print_wrapped(options->help, OPTION_WIDTH);
    }
}

static void print_examples(const char *examples)
{
    SCOPED_MEMORY char *copy = heap_copy(examples);
    puts("\nExamples:");
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
        printf("  %s\n", line);
}

static void print_overview(void)
{
    puts("Usage: clcdctl VERB [OPTION...] [OPERAND...]\n\n"
         "Work with the buffers, kernels and clients of clcd, which shares OpenCL devices.");
    for (const struct verb_group *group = catalog; group->title; group++) {
        printf("\n%s:\n", group->title);
        for (const struct verb *const *verb = group->verbs; *verb; verb++)
            printf("  %-9s%s\n", (*verb)->name, (*verb)->summary);
    }
    print_options("Options, before or after any verb", global_options);
    print_examples("clcdctl exec --private           # a shell with a daemon of its own\n"
                   "clcdctl put x data.npy\n"
                   "clcdctl run scale.cl scale @x 2.5\n"
                   "clcdctl get x result.npy");
    puts("\nThe exit status is 0, 1 for a failure, or 2 for wrong usage.\n"
         "See 'clcdctl help VERB' and 'man clcdctl'.");
}

void help_print(const struct verb *verb)
{
    if (!verb) {
        print_overview();
        return;
    }
    printf("Usage: clcdctl %s [OPTION...]%s%s\n\n", verb->name, verb->operands ? " " : "",
           verb->operands ? verb->operands : "");
    SCOPED_MEMORY char *text =
        heap_format("%c%s.%s%s", verb->summary[0] - 'a' + 'A', verb->summary + 1,
                    verb->details ? " " : "", verb->details ? verb->details : "");
    print_paragraphs(text);
    if (verb->options)
        print_options("Options", verb->options);
    print_examples(verb->examples);
    puts("\nEvery verb also takes --socket, --device, --pool and --json.");
}
