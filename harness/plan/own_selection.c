#include "plan/own_selection.h"

#include "adapter/adapter.h"
#include "base/text.h"
#include "plan/expression.h"

#include <stdlib.h>

static bool pass_on(const char *option, const char *expression, struct program *program,
                    struct error *error)
{
    if (!expression)
        return true;
    if (!program->adapter->takes_expressions)
        return expression_is_valid(expression) ||
               error_set(error, "%s takes words with not, and, or and parentheses, unlike '%s'",
                         option, expression);
    string_list_add(&program->declared.settings.arguments, option);
    string_list_add(&program->declared.settings.arguments, expression);
    return true;
}

bool own_selection_pass_on(const struct selection *selection, const struct program_list *programs,
                           struct error *error)
{
    for (size_t i = 0; i < programs->count; i++)
        if (!pass_on("-k", selection->keywords, programs->items[i], error) ||
            !pass_on("-m", selection->marks, programs->items[i], error))
            return false;
    return true;
}

bool own_selection_take_listing(const struct program_list *programs, struct string_list *arguments)
{
    size_t count = arguments->count;
    if (programs->count == 0)
        return false;
    arguments->count = 0;
    for (size_t i = 0; i < count; i++)
        if (text_matches_any_glob(arguments->items[i],
                                  programs->items[0]->adapter->listing_options))
            free(arguments->items[i]);
        else
            arguments->items[arguments->count++] = arguments->items[i];
    return arguments->count < count;
}
