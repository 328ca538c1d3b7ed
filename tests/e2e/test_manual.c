/* The manual's links resolve, and its commands and scenarios are accepted. */
#include "tests/support/sample_run.h"

static char *read_page(const char *path) {
    g_autoptr(GError) error = NULL;
    char *text = file_read_text(path, 1 << 20, &error);
    g_assert_no_error(error);
    return text;
}

/* The first group of each match. */
static char **find_all(const char *pattern, const char *text) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *group = g_match_info_fetch(match, 1);
        g_strv_builder_add(found, group);
    }
    return g_strv_builder_end(found);
}

static char *replace(const char *pattern, const char *text, const char *with) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, with, 0, NULL);
}

#define FENCED(languages) "^```(?:" languages ")\n((?s:.*?))^```$"

static char *prose_of(const char *page) {
    g_autofree char *text = read_page(page);
    return replace(FENCED("\\w*"), text, "");
}

/* As GitHub makes them. */
static gboolean has_anchor(const char *page, const char *anchor) {
    g_autofree char *prose = prose_of(page);
    g_auto(GStrv) headings = find_all("^#+ (.*)", prose);
    for (char **heading = headings; *heading; heading++) {
        g_autofree char *kept = replace("[^\\w -]", *heading, "");
        g_autofree char *made = g_ascii_strdown(g_strdelimit(kept, " ", '-'), -1);
        if (g_str_equal(made, anchor))
            return TRUE;
    }
    return FALSE;
}

static gboolean resolves(const char *page, const char *link) {
    g_auto(GStrv) parts = g_strsplit(link, "#", 2);
    g_autofree char *folder = g_path_get_dirname(page);
    g_autofree char *target = *parts[0] ? g_build_filename(folder, parts[0], NULL) : g_strdup(page);
    return g_file_test(target, G_FILE_TEST_EXISTS) && (!parts[1] || has_anchor(target, parts[1]));
}

static void complain(const char *page, const char *what, const char *why) {
    g_test_message("%s: %s: %s", page, what, why);
    g_test_fail();
}

static void test_links(gconstpointer page) {
    g_autofree char *prose = prose_of(page);
    g_auto(GStrv) links = find_all("\\]\\((?!https?:)([^)]+)\\)", prose);
    for (char **link = links; *link; link++)
        if (!resolves(page, *link))
            complain(page, *link, "leads nowhere");
    g_autofree char *readme = read_page("README.md");
    if (g_str_has_prefix(page, "docs/") && !strstr(readme, page))
        complain("README.md", page, "is not linked");
}

static void test_pages_that_the_code_names(void) {
    g_autofree char *named = process_output(
        &(ProcessSpec){.argv = STRV("grep", "-rIohE", "docs/[a-z-]+\\.md(#[a-z_-]+)?",
                                    "--exclude-dir=.git", "--exclude-dir=build",
                                    "--exclude-dir=results", ".")},
        SECONDS(120), NULL);
    g_auto(GStrv) links = find_all("(.+)", named);
    for (char **link = links; *link; link++)
        if (!resolves("README.md", *link))
            complain("the sources", *link, "leads nowhere");
}

/* A folder with the files that the examples name. Each YAML block that begins with "# NAME" is one.
 */
static const char *reader_folder(void) {
    const char *dir = testing_dir();
    g_autofree char *docs = g_canonicalize_filename("docs", NULL);
    g_autofree char *link = g_build_filename(dir, "docs", NULL);
    g_autofree char *latest = g_build_filename(dir, "results", "latest", NULL);
    testing_file(dir, "results/.keep", "");
    g_assert_no_errno(symlink(docs, link));
    g_assert_no_errno(symlink(sample_dir(sample_failover(SAMPLE_OURS)), latest));

    g_autofree char *example = read_page("docs/examples/patroni.yml");
    testing_file(dir, "patroni.yml", example);
    g_auto(GStrv) names = file_list("docs");
    for (char **name = names; *name; name++) {
        g_autofree char *page = g_build_filename("docs", *name, NULL);
        g_autofree char *text = g_str_has_suffix(page, ".md") ? read_page(page) : g_strdup("");
        g_auto(GStrv) blocks = find_all(FENCED("yaml"), text);
        for (char **block = blocks; *block; block++) {
            g_auto(GStrv) file = find_all("\\A# ([\\w-]+\\.ya?ml)$", *block);
            if (*file)
                testing_file(dir, *file, *block);
        }
    }
    return dir;
}

static void try_pglab(const char *page, const char *dir, const char *const *args) {
    g_autofree char *binary = g_canonicalize_filename(testing_binary(), NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, binary);
    g_strv_builder_addv(builder, args);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_auto(ProcessResult) result = {0};
    g_assert_true(process_run(&(ProcessSpec){.argv = (const char *const *)argv, .directory = dir},
                              SECONDS(900), &result, NULL));
    g_autofree char *line = g_strjoinv(" ", argv + 1);
    g_test_message("pglab %s", line);
    if (result.status != STATUS_OK)
        complain(page, line, result.err);
}

static gboolean names_absent_file(const char *dir, char **words) {
    for (; *words; words++) {
        g_autofree char *path = g_canonicalize_filename(*words, dir);
        if (g_regex_match_simple("\\.[a-z]+$|/$|^/|^(results/.|shards|before)", *words, 0, 0) &&
            !g_file_test(path, G_FILE_TEST_EXISTS))
            return TRUE;
    }
    return FALSE;
}

/* The option that keeps a command cheap and on this machine, or NULL if it can run as it is. With
 * --help at its end, a command still refuses an unknown option. */
static const char *restraint(const char *dir, const char *line, char **words) {
    /* Another release would be downloaded, and a sample run has no scenario to run again. */
    if (names_absent_file(dir, words) ||
        g_regex_match_simple("\\$|cnpg|kind|--patroni|run results/|--stack rupg|--install", line, 0,
                             0))
        return "--help";
    if (g_strv_contains(STRV("run", "matrix", "assess"), words[1]))
        return "--dry-run";
    return g_strv_contains(STRV("check", "report", "list"), words[1]) ? NULL : "--help";
}

static void try_line(const char *page, const char *dir, const char *line) {
    g_auto(GStrv) words = NULL;
    g_assert_true(g_shell_parse_argv(line, NULL, &words, NULL));
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **word = words + 1; *word && !g_str_equal(*word, "--"); word++)
        g_strv_builder_add(builder, *word);
    g_strv_builder_add_many(builder, restraint(dir, line, words), NULL);
    g_auto(GStrv) args = g_strv_builder_end(builder);
    try_pglab(page, dir, (const char *const *)args);
}

static void check_targets(const char *page, const char *line) {
    static char *rules;
    rules = rules
                ?: process_output(&(ProcessSpec){.argv = STRV("make", "-pn", "FORCE"),
                                                 .env = STRV("MAKEFLAGS")},
                                  SECONDS(120), NULL);
    g_auto(GStrv) words = NULL;
    g_assert_true(g_shell_parse_argv(line, NULL, &words, NULL));
    for (char **word = words + 1; *word; word++) {
        g_autofree char *rule = g_strdup_printf("\n%s:", *word);
        if (!strchr(*word, '=') && !strstr(rules, rule))
            complain(page, line, "names no target");
    }
}

static void try_block(const char *page, const char *dir, const char *block, gboolean prompted) {
    g_autofree char *joined = replace("\\\\\n", block, "");
    g_autofree char *bare = replace("\\s+#.*|^#.*", joined, "");
    g_autofree char *split = replace(" && ", bare, "\n");
    g_auto(GStrv) lines =
        find_all(prompted ? "^\\$ (.+)" : "^ *(?:sudo |[A-Z_]+=\\S+ )*(\\S.*)", split);
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "pglab "))
            try_line(page, dir, *line);
        else if (g_str_has_prefix(*line, "make "))
            check_targets(page, *line);
        else if (!strstr(block, "# needs "))
            complain(page, *line, "is not tried, so its block must say what it '# needs'");
    }
}

static void try_blocks(const char *page, const char *dir, const char *pattern, gboolean prompted) {
    g_autofree char *text = read_page(page);
    g_auto(GStrv) blocks = find_all(pattern, text);
    for (char **block = blocks; *block; block++)
        try_block(page, dir, *block, prompted);
}

static void test_examples(gconstpointer page) {
    const char *dir = reader_folder();
    try_blocks(page, dir, FENCED("sh"), FALSE);
    try_blocks(page, dir, FENCED("console"), TRUE);
    try_blocks(page, dir, "^    ((?:pglab|make) .*)", FALSE);

    g_autofree char *text = read_page(page);
    g_auto(GStrv) blocks = find_all(FENCED("yaml"), text);
    for (char **block = blocks; *block; block++)
        /* Not the steps of a watch, nor those that need a file or a download. */
        if (g_regex_match_simple("^steps:", *block, G_REGEX_MULTILINE, 0) &&
            !g_regex_match_simple("- run:|probes:|upgrade:", *block, 0, 0))
            try_pglab(page, dir,
                      STRV("run", testing_file(dir, "example.yaml", *block), "--dry-run"));
}

static void test_the_checks_fire(void) {
    g_assert_true(resolves("docs/runs.md", "report.md#reportjson"));
    g_assert_false(resolves("docs/runs.md", "report.md#absent"));
    g_assert_false(resolves("docs/runs.md", "absent.md"));
    for (const char *const *verb = STRV("watch", "suite", "explore", "oracle", "kind"); *verb;
         verb++) {
        g_auto(ProcessResult) result = testing_pglab(STRV(*verb, "--absent", "--help"));
        g_assert_cmpint(result.status, ==, STATUS_BAD_INPUT);
    }
}

static void add_page(const char *page) {
    g_autofree char *links = g_strconcat("/manual/links/", page, NULL);
    g_autofree char *examples = g_strconcat("/manual/examples/", page, NULL);
    g_test_add_data_func_full(links, g_strdup(page), test_links, g_free);
    g_test_add_data_func_full(examples, g_strdup(page), test_examples, g_free);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    g_test_add_func("/manual/the-checks-fire", test_the_checks_fire);
    g_test_add_func("/manual/pages-that-the-code-names", test_pages_that_the_code_names);
    add_page("README.md");
    add_page("CHANGELOG.md");
    g_auto(GStrv) names = file_list("docs");
    for (char **name = names; *name; name++) {
        g_autofree char *page = g_build_filename("docs", *name, NULL);
        if (g_str_has_suffix(page, ".md"))
            add_page(page);
    }
    return g_test_run();
}
