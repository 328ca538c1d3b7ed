#include "common/yaml.h"
#include "tests/support/testing.h"

static json_t *parse(const char *text, GError **error) {
    g_autoptr(Yaml) tree = yaml_parse("f.yaml", text, strlen(text), error);
    return tree ? yaml_to_json(tree) : NULL;
}

static void assert_reads(const char *text, const char *json) {
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) value = parse(text, &error);
    g_assert_no_error(error);
    g_autofree char *line = json_line(value);
    g_assert_cmpstr(line, ==, json);
}

static void assert_refused(const char *text, const char *message) {
    g_autoptr(GError) error = NULL;
    g_assert_null(parse(text, &error));
    assert_contains(error->message, message);
}

static void test_values(void) {
    assert_reads("[1, -2, 1.5, on, No, ~, '1', 3.0.2, flase, 0o7, 1x]",
                 "[1,-2,1.5,true,false,null,\"1\",\"3.0.2\",\"flase\",\"0o7\",\"1x\"]");
    assert_reads("a: &x {b: 1, c: 2}\nd: {<<: *x, c: 3}",
                 "{\"a\":{\"b\":1,\"c\":2},\"d\":{\"c\":3,\"b\":1}}");
}

static void test_as_people_save_it(void) {
    assert_reads("\xEF\xBB\xBF---\r\n\r\na: caf\xC3\xA9  \r\nb: 2\r\n---\r\n",
                 "{\"a\":\"caf\xC3\xA9\",\"b\":2}");
    g_autoptr(Yaml) wide = yaml_parse("f.yaml",
                                      "\xFF\xFE"
                                      "a\0:\0 \0b\0",
                                      10, NULL);
    g_assert_cmpstr(yaml_get(wide, "a")->text, ==, "b");
    assert_refused("a: 1\nb: caf\xE9 x\n", "f.yaml:2");
    assert_refused("a: 1\nb: caf\xE9 x\n", "UTF-8");
    assert_refused("a:\n\tb: 1\n", "f.yaml:2");
    assert_refused("a: 1\nb: 2\na: 3\n", "f.yaml:3: the key 'a' is given twice");
    assert_refused("# nothing\n", "empty");
    assert_refused("a: 1\n---\nb: 2\n", "f.yaml:3");
}

static void test_limits(void) {
    g_autofree char *deep = g_strnfill(1000000, '[');
    assert_refused(deep, "past the limits");
    g_autoptr(GString) bomb = g_string_new("a0: &a0 [x, x]\n");
    for (int i = 1; i < 40; i++)
        g_string_append_printf(bomb, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    assert_refused(bomb->str, "past the limits");
    g_autoptr(GString) chain = g_string_new("a0: &a0 [x]\n");
    for (int i = 1; i < 100; i++)
        g_string_append_printf(chain, "a%d: &a%d [*a%d]\n", i, i, i - 1);
    assert_refused(chain->str, "past the limits");
    assert_refused("a: &a [*a]", "no anchor");

    g_autoptr(GError) error = NULL;
    g_assert_null(yaml_load("/dev/zero", &error));
    assert_contains(error->message, "larger than the limit");
}

static json_t *random_value(GRand *rand, int depth) {
    static const char *const texts[] = {"",         "on",  "null", "12",         "1.5",
                                        "a: b",     "- x", "#",    "two\nlines", " pad ",
                                        "\xC3\xA9", "*a",  "<<"};
    int kind = g_rand_int_range(rand, 0, depth < 4 ? 6 : 4);
    if (kind < 2)
        return json_string(texts[g_rand_int_range(rand, 0, G_N_ELEMENTS(texts))]);
    if (kind < 4)
        return kind == 2 ? json_integer(g_rand_int_range(rand, -99, 99))
                         : json_boolean(g_rand_boolean(rand));
    json_t *container = kind == 4 ? json_array() : json_object();
    for (int i = g_rand_int_range(rand, 0, 4); i > 0; i--) {
        if (kind == 4)
            json_array_append_new(container, random_value(rand, depth + 1));
        else
            json_object_set_new(container, texts[g_rand_int_range(rand, 0, G_N_ELEMENTS(texts))],
                                random_value(rand, depth + 1));
    }
    return container;
}

static void test_written_reads_back(void) {
    g_autoptr(GRand) rand = g_rand_new_with_seed(7);
    for (int i = 0; i < 2000; i++) {
        g_autoptr(json_t) value = json_pack("[o]", random_value(rand, 0));
        g_autofree char *text = yaml_from_json(value);
        g_autofree char *line = json_line(value);
        assert_reads(text, line);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/yaml/values", test_values);
    g_test_add_func("/yaml/as-people-save-it", test_as_people_save_it);
    g_test_add_func("/yaml/limits", test_limits);
    g_test_add_func("/yaml/written-reads-back", test_written_reads_back);
    return g_test_run();
}
