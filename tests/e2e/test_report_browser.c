/* A run's page in a real Chromium, in light and in dark. */
#include <unistd.h>

#include "tests/support/testing.h"

/* Added to a copy of the page, to say in its title what the browser made of it. */
static const char probe[] =
    "<script>const frame = document.getElementById('timeline').getBoundingClientRect();"
    "const outside = [...document.querySelectorAll('#timeline text')].filter(text => {"
    "  const box = text.getBoundingClientRect();"
    "  return box.width && (box.left < frame.left - 2 || box.right > frame.right + 2); });"
    "document.title = `drawn=${frame.height > 300} outside=${outside.length} `"
    "  + `wide=${document.documentElement.scrollWidth > innerWidth} `"
    "  + `requests=${performance.getEntriesByType('resource').length} `"
    "  + `paper=${getComputedStyle(document.body).backgroundColor}`;</script></body>";

static char *open_page(const char *url, gboolean dark) {
    g_autofree char *profile = g_strconcat("--user-data-dir=", testing_dir(), NULL);
    const char *const *argv =
        STRV("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
             "--disable-background-networking", "--disable-component-update", "--disable-sync",
             profile, dark ? "--window-size=500,900" : "--window-size=1200,900",
             dark ? "--blink-settings=preferredColorScheme=0"
                  : "--blink-settings=preferredColorScheme=1",
             "--dump-dom", url, geteuid() == 0 ? "--no-sandbox" : NULL);
    g_auto(ProcessResult) result = {0};
    g_autoptr(GError) error = NULL;
    process_run(&(ProcessSpec){.argv = argv}, SECONDS(180), &result, &error);
    g_assert_no_error(error);
    return g_steal_pointer(&result.out);
}

static void test_chromium(void) {
    g_autofree char *chromium = g_find_program_in_path("chromium");
    if (!chromium) {
        g_test_skip("chromium is not installed");
        return;
    }
    const char *dir = testing_dir();
    g_auto(ProcessResult) made =
        testing_pglab(STRV("report", "tests/checker/format-1", "--out", dir));
    g_autofree char *html = file_read_text(g_strchomp(made.out), 1 << 21, NULL);
    g_assert_nonnull(html);
    g_autoptr(GString) page = g_string_new(html);
    g_assert_cmpuint(g_string_replace(page, "</body>", probe, 0), ==, 1);
    g_autofree char *url =
        g_filename_to_uri(testing_file(dir, "probed.html", page->str), NULL, NULL);

    g_autofree char *light = open_page(url, FALSE);
    assert_contains(light, "<title>drawn=true outside=0 wide=false requests=0 paper=rgb(247,");
    g_autofree char *dark = open_page(url, TRUE);
    assert_contains(dark, "<title>drawn=true outside=0 wide=false requests=0 paper=rgb(17,");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    if (g_test_slow())
        g_test_add_func("/report/chromium", test_chromium);
    return g_test_run();
}
