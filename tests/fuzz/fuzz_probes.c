/* A file of probes, the placeholders in it, and the same bytes as an upstream script and
 * schedule. */
#include <stdint.h>

#include "suite/probe/expand.h"
#include "suite/probe/probe.h"
#include "suite/upstream/rewrite.h"
#include "suite/upstream/schedule.h"
#include "suite/upstream/stock.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(Yaml) file = yaml_parse("fuzz.yaml", (const char *)data, size, NULL);
    g_autoptr(GPtrArray) probes = probes_new();
    if (file && probes_add(probes, file, "domain", "topic", NULL) && probes->len)
        probe_supports(probes->pdata[0], 15);

    g_autofree char *text = input_text(data, size);
    g_free(expand_sql(text, &(Placeholders){"run", "a'\"\\$$", "user"}, NULL));
    g_autofree char *same = expand_text(text, &(Placeholders){"{runid}", "{dbname}", "{user}"});
    g_assert_cmpstr(same, ==, text);
    g_free(rewrite_script(text));
    g_autofree char *reworded = stock_in_words_of(text, text);
    g_assert_cmpstr(reworded, ==, text);
    G_GNUC_UNUSED g_autoptr(Schedule) schedule = schedule_read("/", input_file(data, size), NULL);
    return 0;
}
