#include "report/run/loads.h"

#include "common/text.h"

enum { LONGEST_ERROR = 120, MOST_ERRORS_TOLD = 2, ERROR_SPACING = 8 };

static void add_count(GString *text, const char *before, gint64 count, const char *one,
                      const char *many) {
    g_autofree char *words = text_count(count, one, many);
    g_string_append(g_string_append(text, before), words);
}

static int by_count(gconstpointer a, gconstpointer b) {
    return ORDER(((const ErrorCount *)b)->count, ((const ErrorCount *)a)->count);
}

static void add_errors(GString *text, const LoadSummary *first, const LoadSummary *end) {
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(ErrorCount));
    for (const LoadSummary *load = first; load < end; load++)
        ARRAY_EACH(const ErrorCount, error, load->errors) {
            guint i = 0;
            while (i < all->len &&
                   g_strcmp0(g_array_index(all, ErrorCount, i).message, error->message) != 0)
                i++;
            if (i == all->len)
                g_array_append_val(all, *error);
            else
                g_array_index(all, ErrorCount, i).count += error->count;
        }
    g_array_sort(all, by_count);
    for (guint i = 0; i < MIN(all->len, MOST_ERRORS_TOLD); i++) {
        const ErrorCount *error = &g_array_index(all, ErrorCount, i);
        g_autofree char *message = facts_clip(error->message ?: "", LONGEST_ERROR);
        add_count(text, "\n", error->count, "×", "×");
        g_string_append_printf(text, " %s", message);
    }
}

/* One load, on all of its nodes. */
static void add_load(GString *text, const LoadSummary *first, const LoadSummary *end) {
    gint64 successes = 0, restarts = 0;
    g_autoptr(GString) gaps = g_string_new(NULL);
    for (const LoadSummary *load = first; load < end; load++) {
        successes += load->successes;
        restarts += load->restarts;
        if (load->gaps->len)
            g_string_append_printf(gaps, "%s %.1f s%s on %s", gaps->len ? "," : "longest gap",
                                   load->longest_gap_s, load->stuck ? " or more" : "", load->node);
    }
    g_string_append_printf(text, "%s%s", text->len ? "\n" : "", first->name);
    gboolean consumes = g_strcmp0(first->name, LOAD_CDC) == 0;
    add_count(text, ": ", successes, consumes ? "change" : "success",
              consumes ? "changes" : "successes");
    if (restarts)
        add_count(text, ", ", restarts, "restart", "restarts");
    g_string_append_printf(text, "; %s", gaps->len ? gaps->str : "no gap");
    add_errors(text, first, end);
}

Tone say_loads(GString *text, const Verdict *verdict) {
    const LoadSummary *first = array_at(verdict->loads, FALSE, sizeof(LoadSummary));
    ARRAY_EACH(const LoadSummary, load, verdict->loads) {
        if (load + 1 == load_end || g_strcmp0(load[1].name, load->name) != 0) {
            add_load(text, first, load + 1);
            first = load + 1;
        }
    }
    return TONE_PLAIN;
}

Tone say_changes(GString *text, const Verdict *verdict) {
    const ChangeStream *stream = &verdict->change_stream;
    if (!stream->known)
        return TONE_PLAIN;
    g_string_append_printf(text, "the %s slot %s", slot_kind_names[stream->kind], stream->slot);
    add_count(text, ": ", stream->delivered, "delivered", "delivered");
    add_count(text, ", ", stream->repeated, "more than once", "more than once");
    add_count(text, ", ", stream->erased, "then erased", "then erased");
    add_count(text, "; ", stream->missed, "missed", "missed");
    return TONE_PLAIN;
}

static void plot_errors(const Plot *plot, const LoadLog *log) {
    double taken = 0;
    ARRAY_EACH(const LoadRecord, record, log->records) {
        double x = plot_x(plot, record->time);
        if (record->kind != LOAD_ERROR || x < taken || record->time < plot->sheet->run->start ||
            record->time > plot->sheet->run->end)
            continue;
        taken = x + ERROR_SPACING;
        g_autofree char *text = facts_clip(record->text ?: "an error", 2 * LONGEST_ERROR);
        page_printf(
            plot->svg,
            "<g><title>%+.1f s: %s</title><path class=\"load-error\" d=\"M%.1f %dv7\"/></g>\n",
            sheet_offset(plot->sheet, record->time), text, x, plot->y + BAR_HEIGHT + 3);
    }
}

void plot_loads(Plot *plot) {
    ARRAY_EACH(const LoadSummary, load, plot->sheet->verdict->loads) {
        g_autofree char *where = g_strconcat("on ", load->node, NULL);
        plot_title(plot, load->name, where);
        plot_served(plot, "it got its work done");
        ARRAY_EACH(const Period, gap, load->gaps) {
            plot_period(plot, *gap, "outage", "no success");
        }
        ARRAY_EACH(const LoadLog, log, plot->sheet->run->loads) {
            if (g_str_equal(log->name, load->name) && g_str_equal(log->node, load->node))
                plot_errors(plot, log);
        }
        plot->y += BAR_HEIGHT + 18;
    }
}
