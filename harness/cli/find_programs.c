#include "cli/find_programs.h"

#include "cli/discover.h"

static void describe_passed_over(const struct discovery *discovery, struct buffer *out)
{
    size_t count = discovery->passed_over;
    buffer_format(out, "passed over %zu executable file%s", count,
                  count == 1 ? " that is not a test suite" : "s that are not test suites");
}

bool find_programs(struct workspace *workspace, const struct string_list *operands,
                   struct error *error)
{
    struct discovery discovery = {.root = workspace->root,
                                  .python = workspace->python,
                                  .excludes = &workspace->config.excludes};
    AUTO_STRING_LIST paths = {0};
    AUTO_BUFFER passed_over = {0};
    string_list_add_all(&paths, operands->count > 0 ? operands : &workspace->config.paths);
    discovery.path_is_default = paths.count == 0;
    if (paths.count == 0)
        string_list_add(&paths, ".");
    bool found = true;
    for (size_t i = 0; found && i < paths.count; i++)
        found = discovery_add_path(&discovery, paths.items[i], error);
    workspace->programs = discovery.programs;
    string_list_add_all(&workspace->notices, &discovery.warnings);
    if (discovery.passed_over > 0) {
        describe_passed_over(&discovery, &passed_over);
        string_list_add(&workspace->notices, passed_over.data);
    }
    discovery_release(&discovery);
    if (found && workspace->programs.count == 0)
        return error_set(error, "found no test suite in %s%s%s%s", paths.items[0],
                         paths.count > 1 ? " or the other paths" : "",
                         passed_over.length > 0 ? "; " : "", buffer_text(&passed_over));
    return found;
}
