#include "nemesis/impairment.h"

static double either(double a, double b) {
    return a + b - a * b;
}

void impairment_add(Impairment *sum, const Impairment *other) {
    sum->delay += other->delay;
    sum->jitter += other->jitter;
    sum->loss = either(sum->loss, other->loss);
    sum->duplicate = either(sum->duplicate, other->duplicate);
    sum->reorder = either(sum->reorder, other->reorder);
    if (other->rate && (!sum->rate || other->rate < sum->rate))
        sum->rate = other->rate;
}

json_t *impairment_to_json(const Impairment *impairment) {
    return json_pack("{s:I, s:I, s:f, s:f, s:f, s:I}", "delay", (json_int_t)impairment->delay,
                     "jitter", (json_int_t)impairment->jitter, "loss", impairment->loss,
                     "duplicate", impairment->duplicate, "reorder", impairment->reorder, "rate",
                     (json_int_t)impairment->rate);
}

Impairment impairment_from_json(json_t *object) {
    return (Impairment){.delay = json_integer_value(json_object_get(object, "delay")),
                        .jitter = json_integer_value(json_object_get(object, "jitter")),
                        .loss = json_number_value(json_object_get(object, "loss")),
                        .duplicate = json_number_value(json_object_get(object, "duplicate")),
                        .reorder = json_number_value(json_object_get(object, "reorder")),
                        .rate = json_integer_value(json_object_get(object, "rate"))};
}

Micros impairment_transmit_time(const Impairment *impairment, gint64 bytes) {
    return impairment->rate ? SECONDS(8.0 * (double)bytes / (double)impairment->rate) : 0;
}
