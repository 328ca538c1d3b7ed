#include "lab/explore/sweep.h"

#include "lab/explore/schedule.h"

static void strike_out(json_t *rows, const json_t *fault) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        for (size_t j = json_array_size(row); j-- > 0;)
            if (json_equal(json_array_get(row, j), fault))
                json_array_remove(row, j);
    }
}

json_t *sweep_order(const json_t *rows, GRand *rand) {
    json_t *order = json_array();
    g_autoptr(json_t) left = json_deep_copy(rows);
    for (gboolean dealt = TRUE; dealt;) {
        dealt = FALSE;
        for (g_autoptr(json_t) deck = json_copy(left); json_array_size(deck);) {
            size_t card = schedule_pick_index(deck, rand);
            const json_t *row = json_array_get(deck, card);
            if (json_array_size(row)) {
                json_t *fault = schedule_pick(row, rand);
                json_array_append(order, fault);
                strike_out(left, fault);
                dealt = TRUE;
            }
            json_array_remove(deck, card);
        }
    }
    return order;
}
