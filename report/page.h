/* The frame of a self-contained HTML page, in light and dark, and text that stays text in it.
 *
 * report/data/page.css styles plain elements and these classes:
 *   good, bad, warn, muted   a colour for text, or for any of the following
 *   banner                   the page's verdict: <div class="banner bad"><h2>..</h2><p>..</p></div>
 *   tiles, tile              headline figures (page_tile)
 *   badge                    a word in a pill (page_badge)
 *   card                     a framed block
 *   scroll                   wraps a wide table
 *   num                      a right-aligned cell
 * and gives drawings --ink, --muted, --line, --paper, --card, --accent, and --good, --bad, --warn,
 * each of the last three also as --NAME-soft. */
#pragma once

#include <glib.h>

/* A new page, up to and including its <h1>. `css`, which may be NULL, is added as it is. The page
 * can load nothing from outside itself. */
GString *page_new(const char *title, const char *css);

/* Ends the page, frees it, and gives its text. */
char *page_finish(GString *page);

/* Appends any bytes as text, fit for an element or a quoted attribute of HTML or XML. */
void page_text(GString *page, const char *text);

/* Appends markup. The format is trusted, and every argument is escaped. */
void page_printf(GString *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* `tone` is "good", "bad", "warn", "muted" or "". Tiles go in a <div class="tiles">. */
void page_badge(GString *page, const char *tone, const char *text);
void page_tile(GString *page, const char *tone, const char *value, const char *label);

/* A unified diff, with its added and removed lines coloured. */
void page_diff(GString *page, const char *diff);
