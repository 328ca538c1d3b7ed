/* The clients' login, taken apart for routers that are no libpq. */
#pragma once

#include "stacks/route.h"

/* One field, such as "user"; "" if it is not given. */
char *login_field(const Deployment *deployment, const char *keyword);
