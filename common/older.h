/* What the libraries of RHEL 9 and Ubuntu 22.04 lack. The Makefile puts this before every file.
 * GLib's are used on every system, so that any other use of a later GLib fails to build. */
#pragma once

#define GLIB_VERSION_MIN_REQUIRED GLIB_VERSION_2_68
#define GLIB_VERSION_MAX_ALLOWED GLIB_VERSION_2_68
/* The successors of CURLOPT_PROTOCOLS and CURLOPT_REDIR_PROTOCOLS need curl 7.85. */
#define CURL_DISABLE_DEPRECATION

#include <glib.h>
#include <jansson.h>
#include <sys/syscall.h>

/* Of GLib 2.70. */
static inline void older_strv_builder_addv(GStrvBuilder *builder, const char *const *words) {
    for (; *words; words++)
        g_strv_builder_add(builder, *words);
}
#define g_strv_builder_addv older_strv_builder_addv
#define g_strv_builder_add_many(builder, ...) \
    older_strv_builder_addv(builder, (const char *const[]){__VA_ARGS__})
#define g_spawn_check_wait_status g_spawn_check_exit_status

#if JANSSON_VERSION_HEX < 0x020e00
static inline json_t *json_object_getn(const json_t *object, const char *key, size_t length) {
    g_autofree char *whole = g_strndup(key, length);
    return json_object_get(object, whole);
}

static inline int json_object_setn_new(json_t *object, const char *key, size_t length,
                                       json_t *value) {
    g_autofree char *whole = g_strndup(key, length);
    return json_object_set_new(object, whole, value);
}
#endif

/* Of Linux 5.16, with this number on every processor. A program may run on a later kernel than its
 * headers'. */
#ifndef SYS_futex_waitv
#define SYS_futex_waitv 449
#endif
