/* The one TLS identity that a lab's programs share. It is its own authority. */
#pragma once

#include "site/site.h"

/* A new key and its certificate, in PEM, valid for the address of every node. */
char *certificate_new(const Site *site, const char *common_name, GError **error);
