/* What the runner and a node's agent tell each other about the node's clients. */
#pragma once

#include "workload/watch.h"
#include "workload/workload.h"

/* Conninfos of a node's own instance; NULL while it is nowhere. */
typedef struct {
    const char *login, *admin;
} LocalInstance;
extern const Field local_instance_fields[];

/* Starts the clients, and is answered with their names. */
#define OP_CLIENTS_START "clients_start"
typedef struct {
    gint64 index, count, seed;
    const char *conninfo, *server_sql, *timeline_sql;
    LocalInstance local;
    json_t *workloads; /* the options of each, with its `name` */
} ClientsStart;
extern const Field clients_start_fields[];

/* A server, on one timeline, that has cleanly acked a write. */
typedef struct {
    const char *server;
    gint64 timeline;
    Micros called; /* its newest such write */
} Acker;

typedef struct {
    TryResult result;
    Micros called, ended;
} FreshTry;

/* Takes a LocalInstance, and is answered with a NodeStatus. */
#define OP_CLIENTS_STATUS "clients_status"
typedef struct {
    Micros time;
    WatchReport instance;
    GArray *ackers; /* Acker */
    GArray *tries;  /* FreshTry: those that have ended since the last status */
} NodeStatus;
extern const Field node_status_fields[];

#define OP_CLIENTS_STOP "clients_stop"

/* Is answered with the InstanceState that the workload gives, if it gives one. */
#define OP_FINAL_READ "final_read"
typedef struct {
    gint64 workload; /* its place in `workloads` */
    const char *conninfo;
} FinalReadOrder;
extern const Field final_read_order_fields[], instance_state_fields[];
