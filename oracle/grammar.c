#include "oracle/grammar.h"

#include "common/text.h"

static const char *const integers[] = {
    "({i} + {i})",
    "({i} - {i})",
    "({i} * {i} % 1000)",
    "({i} / nullif({i}, 0))",
    "({i} % nullif({i}, 0))",
    "(- {i})",
    "({i} & {i})",
    "({i} # {i})",
    "({i} >> {count})",
    "abs({i})",
    "gcd({i}, {i})",
    "length({t})",
    "strpos({t}, {t})",
    "(ascii({t}) % 1000)",
    "({b})::int",
    "({n} % 1000)::int",
    "(({d} - {d}) % 1000)",
    "extract(dow FROM {d})::int",
    "cardinality({a})",
    "({a})[{i}]",
    "array_position({a}, {i})",
    "num_nulls({?}, {?})",
    "(SELECT count(*)::int FROM {from} WHERE {b})",
    "(SELECT max({id}) FROM {from} WHERE {b})",
    NULL,
};

static const char *const booleans[] = {
    "({b} AND {b})",
    "({b} OR {b})",
    "(NOT {b})",
    "({?} {compare} {?})",
    "({i} {compare} {i})",
    "({t} {compare} {t})",
    "({i} {compare} {n})",
    "({?} IS NULL)",
    "({?} IS NOT NULL)",
    "({b} IS NOT TRUE)",
    "({b} IS UNKNOWN)",
    "({?} IS DISTINCT FROM {?})",
    "({?} BETWEEN {?} AND {?})",
    "({i} NOT BETWEEN SYMMETRIC {i} AND {i})",
    "({?} IN ({?}, {?}, {?}))",
    "({?} NOT IN ({?}, {?}))",
    "(({i}, {t}) {compare} ({i}, {t}))",
    "({t} LIKE {t})",
    "({t} NOT ILIKE {t})",
    "({t} ~ '^[a-c]+.?$')",
    "starts_with({t}, {t})",
    "({i} = ANY ({a}))",
    "({i} {compare} ALL ({a}))",
    "({a} @> {a})",
    "({a} && {a})",
    "({j} @> {j})",
    "({j} ? {t})",
    "EXISTS (SELECT FROM {from} WHERE {b})",
    "(NOT EXISTS (SELECT FROM {from} WHERE {id} = {i}))",
    "({count} IN (SELECT {i} FROM {from} WHERE {b}))",
    "({count} NOT IN (SELECT {i} FROM {from}))",
    NULL,
};

static const char *const texts[] = {
    "({t} || {t})",
    "upper({t})",
    "lower({t})",
    "initcap({t})",
    "reverse({t})",
    "btrim({t}, {t})",
    "left({t}, {i})",
    "right({t}, {i})",
    "substr({t}, {i}, {count})",
    "lpad({t}, {count}, {t})",
    "repeat({t}, {i} % 3)",
    "left(replace({t}, {t}, {t}), 20)",
    "translate({t}, {t}, {t})",
    "split_part({t}, {t}, 1 + {count})",
    "concat_ws('-', {i}, {t})",
    "left(md5({t}), 4)",
    "({i})::text",
    "({n})::text",
    "to_char({d}, 'IYYY-IW-Dy')",
    "array_to_string({a}, ',', '*')",
    "jsonb_typeof({j})",
    "({j} ->> {t})",
    NULL,
};

static const char *const numerics[] = {
    "({n} + {n})", "({n} - {i})",         "({n} * {n})",    "({n} / nullif({n}, 0))",
    "abs({n})",    "round({n}, {count})", "trunc({n}, 1)",  "ceil({n})",
    "floor({n})",  "sign({n})",           "({i})::numeric", NULL,
};

static const char *const dates[] = {
    "({d} + {i})",
    "({d} - {i})",
    "({d} + {i} % 50 * interval '1 month')::date",
    "date_trunc('week', ({d})::timestamp)::date",
    NULL,
};

static const char *const arrays[] = {
    "ARRAY[{i}, {i}]",
    "({a} || {a})",
    "array_append({a}, {i})",
    "array_remove({a}, {i})",
    "({a})[{count}:{count}]",
    "ARRAY(SELECT {id} FROM {from} WHERE {b} ORDER BY 1)",
    NULL,
};

static const char *const documents[] = {
    "({j} || {j})",           "({j} -> {t})",
    "({j} -> {i})",           "to_jsonb({a})",
    "to_jsonb({t})",          "jsonb_build_object('a', {i}, 'b', {b})",
    "jsonb_strip_nulls({j})", NULL,
};

const Type grammar_types[GRAMMAR_TYPES] = {
    {'i', "int", STRV("0", "1", "1", "2", "2", "3", "5", "(-1)", "(-7)", "10", "255", "1000"),
     integers},
    {'t', "text",
     STRV("''", "'a'", "'a'", "'A'", "'b'", "'ab'", "'abc'", "' a '", "'a%'", "'%'", "'_b'", "'10'",
          "'it''s'", "'é€'"),
     texts},
    {'b', "boolean", STRV("TRUE", "FALSE"), booleans},
    {'n', "numeric(8,2)", STRV("0", "1", "0.5", "(-0.5)", "2.5", "0.01", "(-3.75)", "999.99"),
     numerics},
    {'d', "date",
     STRV("'2000-01-01'", "'1999-12-31'", "'2024-02-29'", "'2023-01-31'", "'1970-01-01'"), dates},
    {'a', "int[]", STRV("'{}'", "'{1}'", "'{1,2,3}'", "'{2,2}'", "'{0,NULL}'", "'{-1,5}'"), arrays},
    {'j', "jsonb",
     STRV("'{}'", "'[]'", "'null'", "'1'", "'\"a\"'", "'[1,\"a\"]'", "'{\"a\":1}'",
          "'{\"a\":{\"b\":null},\"b\":[2]}'"),
     documents},
};

const char *const grammar_any_type[] = {
    "coalesce({=}, {=})",
    "nullif({=}, {=})",
    "greatest({=}, {=})",
    "least({=}, {=})",
    "(CASE WHEN {b} THEN {=} ELSE {=} END)",
    "(CASE {i} WHEN 1 THEN {=} WHEN 2 THEN {=} END)",
    NULL,
};

const char *const grammar_queries[] = {
    "SELECT {1}, {2} {tables}",
    "SELECT {1}, {2} {tables} WHERE {b}",
    "SELECT DISTINCT {1}, {2} {tables} WHERE {b}",
    "SELECT {1}, {2} {tables} ORDER BY 1 {sort}, 2 {sort} LIMIT {count} OFFSET {count}",
    "SELECT {1} AS x, {2} {tables} WHERE {b} ORDER BY x {sort}",
    "SELECT count(*), count(DISTINCT {?}), sum({i}), min({t}), round(avg({n}), 4) {tables} WHERE "
    "{b}",
    "SELECT {1}, count(*) FILTER (WHERE {b}), max({d}), bool_or({b}) {tables} GROUP BY 1",
    "SELECT {1}, sum({i}) {tables} GROUP BY 1 HAVING count({?}) {compare} {count}",
    "SELECT x, y, count(*), grouping(x, y) FROM (SELECT {1} AS x, {2} AS y {tables}) s "
    "GROUP BY CUBE (x, y)",
    "SELECT string_agg(x, ',' ORDER BY x {sort}) FROM (SELECT {t} AS x {tables}) s",
    "SELECT x, y, rank() OVER w, sum(n) OVER w FROM (SELECT {1} AS x, {2} AS y, {i} AS n {tables}) "
    "s "
    "WINDOW w AS (PARTITION BY x ORDER BY y {sort})",
    "SELECT x, lag(x) OVER (ORDER BY x {sort}) FROM (SELECT DISTINCT {1} AS x {tables}) s",
    "SELECT {1}, {2} {tables} UNION SELECT {1}, {2} {tables} WHERE {b}",
    "SELECT {1} {tables} INTERSECT ALL SELECT {1} {tables}",
    "SELECT {1} {tables} EXCEPT ALL SELECT {1} {tables} WHERE {b}",
    "WITH s AS (SELECT {1} AS x, {i} AS n {tables}) "
    "SELECT * FROM s WHERE n {compare} (SELECT min(n) FROM s)",
    "SELECT {1}, e {tables} LEFT JOIN LATERAL unnest({a}) e ON e {compare} {i}",
    NULL,
};
