/* The client image, from which the agents run: this very binary, this machine's iptables, and the
 * libraries of both. It needs no registry. */
#pragma once

#include <glib.h>

#define KIND_IMAGE_PROGRAM "/usr/bin/pglab"

/* Builds it unless Docker has it, and gives its name. The tag is the binary's checksum, so an
 * agent is never another build than its runner. */
char *kind_image_ensure(GError **error);

/* An image of these programs, in /usr/bin, and their libraries, put on the nodes of a cluster. */
char *kind_image_of_programs(const char *cluster, const char *const *programs, GError **error);

/* Removes the images of both kinds that no container uses, except `keep`, which may be NULL. */
void kind_image_prune(const char *keep);
