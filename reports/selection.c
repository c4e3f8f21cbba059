#include "reports/selection.h"

#include "common/names.h"
#include "common/text.h"
#include "reports/label.h"

#include <math.h>
#include <string.h>

enum {
    BELOW = 1,
    EQUAL = 2,
    ABOVE = 4,
};

/* The longer of two that begin alike comes first. */
static const struct relation {
    const char *sign;
    int accepts;
    bool negated;
} relations[] = {
    {"!=", EQUAL, true},  {"<=", BELOW | EQUAL, false}, {">=", ABOVE | EQUAL, false},
    {"==", EQUAL, false}, {"=", EQUAL, false},          {"<", BELOW, false},
    {">", ABOVE, false},
};

/* One of a condition's alternatives: a word, or a range of quantities. */
struct selection_choice {
    const char *word;
    double low, high;
};

struct condition {
    int field;
    const struct relation *relation;
    struct {
        struct selection_choice *at;
        size_t count;
    } choices;
};

bool selection_names_backend(struct pool *pool, const struct record *record, const char *name)
{
    return names_equal(name, record_text(record, FIELD_LABEL)) ||
           label_extends(record_text(record, FIELD_LABEL), name) ||
           names_equal(name, record_text(record, FIELD_BACKEND)) ||
           names_equal(name, record_algorithm(pool, record));
}

static bool meets(struct dataset *dataset, const struct record *record,
                  const struct condition *condition, const struct selection_choice *choice)
{
    const struct value *value = dataset_record_value(dataset, record, condition->field);
    if (!value)
        return names_equal(choice->word, "none");
    if (condition->field == FIELD_BACKEND)
        return selection_names_backend(dataset->pool, record, choice->word);
    if (isnan(choice->low) || isnan(value->number))
        return names_equal(choice->word, value->text);
    const int side = value->number < choice->low    ? BELOW
                     : value->number > choice->high ? ABOVE
                                                    : EQUAL;
    return side & condition->relation->accepts;
}

static int add_choice(struct dataset *dataset, struct condition *condition, const char *word,
                      struct error *error)
{
    const int field = condition->field;
    for (size_t i = 0; dataset->fields[field].is_option && i < dataset->records.count; i++)
        dataset_record_value(dataset, dataset->records.at[i], field); /* so that they are known */
    const struct texts known = dataset->fields[field].texts;
    const char *dots = strstr(word, "..");
    const char *low = dots ? pool_trim(dataset->pool, word, (size_t)(dots - word)) : word;
    const struct selection_choice choice = {
        word, dataset_value(dataset, field, low)->number,
        dataset_value(dataset, field, dots ? dots + 2 : word)->number};
    POOL_APPEND(dataset->pool, condition->choices) = choice;
    if ((!isnan(choice.low) && !isnan(choice.high)) || names_equal(word, "none"))
        return 0;
    const field_set quantities = FIELD(FIELD_RANKS) | FIELDS_NODE_COUNTS | FIELD(FIELD_BYTES);
    if (condition->relation->accepts != EQUAL || (FIELD(field) & quantities))
        return error_input(error, "'%s' is not a quantity for %s, such as 64, 1K or 4..1M", word,
                           dataset->fields[field].name);

    /* A word that no result has is most likely misspelt. */
    bool found = condition->relation->negated;
    for (size_t i = 0; i < dataset->records.count && !found; i++)
        found = meets(dataset, dataset->records.at[i], condition, &choice);
    const struct names names = texts_names(known);
    return found || names_find(names, dataset->fields[field].name, word, error) >= 0 ? 0 : -1;
}

static int filter(struct dataset *dataset, const struct condition *condition, struct error *error)
{
    struct records kept = {0};
    for (size_t i = 0; i < dataset->records.count; i++) {
        struct record *record = dataset->records.at[i];
        bool met = false;
        for (size_t c = 0; c < condition->choices.count && !met; c++)
            met = meets(dataset, record, condition, &condition->choices.at[c]);
        if (met != condition->relation->negated)
            POOL_APPEND(dataset->pool, kept) = record;
    }
    dataset->records = kept;
    return kept.count ? 0 : error_input(error, "no result matches");
}

/* The relation after the key that `item` begins with, or NULL. A backend's options, as in
 * "host:ring:segment=4K", begin no condition. */
static const struct relation *find_relation(const char *item, size_t *key_length)
{
    *key_length = strcspn(item, "!<>=:");
    for (size_t i = 0; i < LENGTH(relations); i++)
        if (text_starts(item + *key_length, relations[i].sign))
            return &relations[i];
    return NULL;
}

int selection_apply(struct dataset *dataset, const char *text, struct error *error)
{
    struct condition condition = {0};
    for (const char *rest = text;; rest = strchr(rest, ',') + 1) {
        const char *item = pool_trim(dataset->pool, rest, strcspn(rest, ","));
        size_t length = 0;
        const struct relation *relation = find_relation(item, &length);
        if (relation) {
            if (condition.relation && filter(dataset, &condition, error) < 0)
                return -1;
            const int field = dataset_field(dataset, pool_trim(dataset->pool, item, length), error);
            if (field < 0)
                return -1;
            condition = (struct condition){.field = field, .relation = relation};
            item += length + strlen(relation->sign);
            item += strspn(item, " ");
        }
        if (!condition.relation)
            return error_input(error, "expected KEY=VALUE, such as ranks=64 or bytes>=1K");
        if (add_choice(dataset, &condition, item, error) < 0)
            return -1;
        if (!strchr(rest, ','))
            return filter(dataset, &condition, error);
    }
}
