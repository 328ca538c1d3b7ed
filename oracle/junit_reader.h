/* The JUnit XML that a driver's test suite leaves. */
#pragma once

#include "oracle/answer.h"

/* Adds an answer named "classname.name" for each test: that it passed, or why it did not. */
gboolean junit_reader_read(const char *text, Answers *answers, GError **error);
