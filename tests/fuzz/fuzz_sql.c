/* Scripts and sqllogictest files, and all that looks into a statement. */
#include "common/sql.h"
#include "oracle/exclusion.h"
#include "oracle/reducer.h"
#include "oracle/sqllogictest.h"

enum { MOST_REDUCED = 120 };

static gboolean by_chance(const Script *script, gpointer data G_GNUC_UNUSED) {
    g_autofree char *text = script_print(script);
    return g_str_hash(text) % 5 == 0;
}

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
    g_autofree char *text = g_strndup(size ? data : "", size);
    G_GNUC_UNUSED g_autoptr(Script) logic = sqllogictest_parse("absent/file", text);
    g_autoptr(Script) script = script_parse("file", text, NULL);
    g_strfreev(sql_order_keys(text));
    g_free(sql_brief(text, 20));
    exclusion_of_statement(text);
    if (script && size < MOST_REDUCED)
        reducer_shrink(script, by_chance, NULL);
    return 0;
}
