/* Each script that guards the project passes what is sound, and fails what is not. */
#include <glib/gstdio.h>
#include <unistd.h>

#include "tests/support/testing.h"

/* Runs scripts/NAME in `dir`, whose bin/ comes first on PATH. It must say `part`. */
static void expect(const char *dir, const char *const *argv, int status, const char *part) {
    g_autofree char *script = g_canonicalize_filename(argv[0], NULL);
    g_autofree char *path = g_strdup_printf("PATH=%s/bin:%s", dir, g_getenv("PATH"));
    g_auto(GStrv) words = g_strdupv((char **)argv);
    g_free(words[0]);
    words[0] = g_steal_pointer(&script);
    g_auto(ProcessResult) result = {0};
    g_assert_true(process_run(
        &(ProcessSpec){.argv = (const char *const *)words, .directory = dir, .env = STRV(path)},
        SECONDS(120), &result, NULL));
    g_autofree char *said = g_strconcat(result.out, result.err, NULL);
    assert_contains(said, part);
    g_assert_cmpint(result.status, ==, status);
}

static const char *program(const char *dir, const char *name, const char *body) {
    g_autofree char *text = g_strconcat("#!/bin/sh\n", body, NULL);
    const char *path = testing_file(dir, name, text);
    g_assert_no_errno(g_chmod(path, 0755));
    return path;
}

static void test_type_names(void) {
    static const char *const definitions[] = {
        "typedef struct {\n    int a;\n} Twin;\n", "struct Twin {\n    int a;\n};\n",
        "typedef enum { ONE, TWO } Twin;\n", "typedef guint32 Twin;\n",
        "typedef void (*Twin)(int a,\n                     int b);\n"};
    const char *dir = testing_dir();
    testing_file(dir, "a/one.c", definitions[0]);
    testing_file(dir, "a/declares.h", "typedef struct Twin Twin;\n");
    expect(dir, STRV("scripts/check-modules"), 0, "");
    for (size_t i = 0; i < G_N_ELEMENTS(definitions); i++) {
        testing_file(dir, "b/two.h", definitions[i]);
        expect(dir, STRV("scripts/check-modules"), 1, "Twin is defined in a/one.c and b/two.h");
    }
}

static void test_circles(void) {
    const char *dir = testing_dir();
    testing_file(dir, "a/one.c", "#include \"a/one.h\"\n#include \"a/two.h\"\n");
    testing_file(dir, "a/two.h", "#include \"a/three.h\"\n");
    expect(dir, STRV("scripts/check-modules"), 0, "");
    testing_file(dir, "a/three.c", "#include \"a/one.h\"\n");
    expect(dir, STRV("scripts/check-modules"), 1, "a/two -> a/three");
}

static void test_includes(void) {
    const char *dir = testing_dir();
    testing_file(dir, "docs/code.md", "| `a/` | one | `b/` |\n| `b/` | two | |\n");
    testing_file(dir, "a/one.c", "#include \"b/two.h\"\n");
    expect(dir, STRV("scripts/check-includes"), 0, "");
    testing_file(dir, "b/two.c", "#include \"a/one.h\"\n");
    expect(dir, STRV("scripts/check-includes"), 1, "b/ may not include a/one.h");
}

static void test_time(void) {
    const char *dir = testing_dir();
    testing_file(dir, "common/clock.c", "    return g_get_real_time();\n");
    testing_file(dir, "lab/run.c", "    run_lab_time(NULL), MIN(a, b) - clock_now();\n");
    expect(dir, STRV("scripts/check-time"), 0, "");
    for (const char *const *call =
             STRV(" g_timeout_add_seconds(1, f, 0);", " g_timeout_source_new(1);",
                  " g_get_monotonic_time();", " g_get_real_time();", " g_timer_new();",
                  " g_date_time_new_now_utc();", " clock_gettime(0, &t);", " gettimeofday(&t, 0);",
                  " time(NULL);", " MAX(due(a) - clock_now(), 0);", " CLAMP(f(lab_now()), 0, 1);");
         *call; call++) {
        testing_file(dir, "lab/run.c", *call);
        expect(dir, STRV("scripts/check-time"), 1, "lab/run.c:1:");
    }
}

static void test_libraries(void) {
    const char *dir = testing_dir();
    /* So that nothing is installed. */
    program(dir, "bin/dpkg-query", "echo installed");
    expect(dir, STRV("scripts/check-libraries", "jansson", "jansson >= 2"), 0, "");
    expect(dir, STRV("scripts/check-libraries", "jansson >= 999", "zlib", "absent"), 1,
           "does not find 'jansson >= 999' 'absent'\nhint: ");
    for (const char *const *libc = STRV("echo glibc 2.33", "echo glibc 2.9", "exit 1"); *libc;
         libc++) {
        program(dir, "bin/getconf", *libc);
        expect(dir, STRV("scripts/check-libraries", "jansson"), 1, "glibc 2.34 or later");
    }
    program(dir, "bin/getconf", "echo glibc 2.34");
    expect(dir, STRV("scripts/check-libraries", "jansson"), 0, "");
}

/* The real pglab does not misjudge a run on demand. */
static const char *pglab_that_counts(const char *dir, const char *matrix, const char *total,
                                     int count) {
    g_autofree char *body = g_strdup_printf(
        "[ $2 = %s ] && n=%d || n=0\n"
        "echo '{\"runs\": [], \"totals\": {\"as_expected\": 9, \"unexpected\": 0, "
        "\"inconclusive\": 0, \"missing\": 0, \"unsupported\": 0, \"%s\": '$n'}}'\n",
        matrix, count, total);
    return program(dir, "pglab", body);
}

static void test_validate(void) {
    static const struct {
        const char *matrix, *total;
        int count, status;
        const char *says;
    } cases[] = {
        {"planted", "unexpected", 0, 0, "PASSED  planted: 9 right"},
        {"planted", "unexpected", 1, 1, "FAILED  planted: 9 right, 1 wrong"},
        {"planted", "inconclusive", 1, 1, "FAILED  planted"},
        {"planted", "missing", 1, 1, "1 not run"},
        {"harmless", "unsupported", 1, 1, "1 not run"},
        {"harmless", "unexpected", 1, 1, "FAILED  harmless"},
        {"harmless", "inconclusive", 2, 0, "PASSED  harmless"},
        {"harmless", "inconclusive", 3, 1, "FAILED  harmless"},
    };
    const char *dir = testing_dir();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect(dir,
               STRV("scripts/validate", "--pglab",
                    pglab_that_counts(dir, cases[i].matrix, cases[i].total, cases[i].count)),
               cases[i].status, cases[i].says);
    g_autofree char *real = g_canonicalize_filename(testing_binary(), NULL);
    expect(dir, STRV("scripts/validate", "--pglab", real, "--absent"), 1,
           "FAILED  planted: pglab matrix ended with status 2");
}

static void test_runner_repeats_only_the_starved(void) {
    static const struct {
        const char *first, *second;
        int status;
        const char *says;
    } cases[] = {
        {"its lab starved", "echo ok 1", 0, "again alone"},
        {"its lab starved", "echo its lab starved; exit 1", 1, "0 passed, 1 failed"},
        {"a wrong verdict", "echo ok 1", 1, "0 passed, 1 failed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *dir = testing_dir();
        g_autofree char *body =
            g_strdup_printf("mkdir ran && echo %s && exit 1\n%s", cases[i].first, cases[i].second);
        expect(dir, STRV("tests/run", program(dir, "test_one", body)), cases[i].status,
               cases[i].says);
    }
}

static void test_sudo_make_install(void) {
    enum { OWNER = 65534 };
    const char *dir = testing_dir();
    const char *built = testing_file(dir, "build/pglab.1", "");
    if (geteuid() != 0 || chown(dir, OWNER, OWNER) != 0) {
        g_test_skip("needs root");
        return;
    }
    g_autofree char *rules = g_canonicalize_filename("packaging/module.mk", NULL);
    program(dir, "bin/install", "");
    program(dir, "bin/cp", "");
    expect(dir,
           STRV("/usr/bin/env", "MAKEFLAGS=", "make", "-f", rules, "-o", "build/pglab.1", "install",
                "BUILD=build", "PGLAB=", "DESTDIR=staged"),
           0, "pglab.1");
    GStatBuf status;
    g_assert_no_errno(g_stat(built, &status));
    g_assert_cmpint(status.st_uid, ==, OWNER);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/scripts/type-names", test_type_names);
    g_test_add_func("/scripts/circles", test_circles);
    g_test_add_func("/scripts/includes", test_includes);
    g_test_add_func("/scripts/time", test_time);
    g_test_add_func("/scripts/libraries", test_libraries);
    g_test_add_func("/scripts/validate", test_validate);
    g_test_add_func("/scripts/test-runner", test_runner_repeats_only_the_starved);
    g_test_add_func("/scripts/sudo-make-install", test_sudo_make_install);
    return g_test_run();
}
