/* Keeps passwords out of text by where they stand. To replace a password's letters everywhere would
 * spoil the text, and give the password away: "****ql". */
#pragma once

#include <glib.h>

/* Puts `mask` for whatever stands as a password: in a URL, after "password=" or SQL's PASSWORD, and
 * as a SCRAM or MD5 verifier. */
void password_mask_places(GString *text, const char *mask);

/* Puts `mask` for a known password where it stands alone, unless it might be an ordinary word or
 * number there. Returns whether it did. */
gboolean password_mask_known(GString *text, const char *password, const char *mask);
