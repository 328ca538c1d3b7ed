/* The forms that generated SQL is made of.
 *
 * In a form, {i} is an expression of the type with that letter, {=} one of the form's own type, and
 * every {?} one of the same random type. {from} is the table of a subquery and {id} its key. In a
 * query, {tables} is the FROM clause, and {1} and {2} are its output columns. {compare}, {sort} and
 * {count} are an operator, a direction and a small number.
 *
 * Every function is total, and no integer form more than doubles a value that it does not then cut
 * down, so that nothing overflows and no plan can raise an error that another plan avoids. */
#pragma once

enum { GRAMMAR_TYPES = 7 };

typedef struct {
    char letter;
    const char *name;
    const char *const *literals;
    const char *const *forms;
} Type;

extern const Type grammar_types[GRAMMAR_TYPES];
extern const char *const grammar_any_type[];
extern const char *const grammar_queries[];
