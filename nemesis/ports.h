/* The `ports` of a partition: numbers, and names for the ports that the stack declares. */
#pragma once

#include "nemesis/network.h"

/* Reads them into the fault's NetEffect. A name that this cluster has no port for is
 * ERROR_UNSUPPORTED. */
gboolean ports_read(Fault *fault, const Yaml *words, GError **error);

/* Adds them to the fault's text and details. */
void ports_describe(Fault *fault);
