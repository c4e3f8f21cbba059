/* A dataset's fields as users name them, and its values as titles spell them. */
#include "reports/dataset.h"

#include "common/text.h"
#include "reports/label.h"
#include "reports/placement.h"

#include <string.h>

struct texts dataset_options(const struct dataset *dataset)
{
    const struct texts labels = dataset->fields[FIELD_LABEL].texts;
    struct texts keys = {0};
    for (size_t i = 0; i < labels.count && keys.count < FIELDS_MAX; i++)
        label_add_keys(dataset->pool, labels.at[i], &keys);
    return keys;
}

int dataset_field(struct dataset *dataset, const char *name, struct error *error)
{
    if (names_equal(name, "size") || names_equal(name, "sizes"))
        return FIELD_BYTES;
    const struct texts options = dataset_options(dataset);
    struct texts keys = {0};
    for (int field = 0; field < dataset->field_count; field++)
        POOL_APPEND(dataset->pool, keys) = dataset->fields[field].name;
    for (size_t i = 0; i < options.count && dataset->field_count < FIELDS_MAX; i++)
        texts_intern(dataset->pool, &keys, options.at[i]);
    const struct names names = texts_names(keys);
    const bool prefixed = text_starts(name, "set.") && names_index(names, name) < 0;
    const int found = names_find(names, "key", prefixed ? name + strlen("set.") : name, error);
    if (found < dataset->field_count)
        return found;
    dataset->fields[dataset->field_count] =
        (struct field){.name = names_at(names, (size_t)found), .is_option = true};
    return dataset->field_count++;
}

const struct value *dataset_record_value(struct dataset *dataset, const struct record *record,
                                         int field)
{
    if (!dataset->fields[field].is_option || record->value[field])
        return record->value[field];
    const char *text =
        label_value(dataset->pool, record_text(record, FIELD_LABEL), dataset->fields[field].name);
    return text ? dataset_value(dataset, field, text) : NULL;
}

const char *dataset_describe(const struct dataset *dataset, int field, const struct value *value)
{
    if (field == FIELD_RANKS)
        return pool_format(dataset->pool, "%s rank%s", value->shown, value->number == 1 ? "" : "s");
    if (FIELD(field) & FIELDS_PLACEMENT)
        return placement_phrase(dataset->pool, field, value->shown);
    if (field == FIELD_REPEAT)
        return pool_format(dataset->pool, "#%s", value->shown);
    if (field == FIELD_ROOT || field >= FIELDS_FIXED)
        return pool_format(dataset->pool, "%s=%s", dataset->fields[field].name, value->shown);
    return value->shown;
}

const char *dataset_describe_record(const struct dataset *dataset, const struct record *record,
                                    field_set fields)
{
    struct texts parts = {0};
    for (; fields; fields &= fields - 1) {
        const int field = field_first(fields);
        if (record->value[field])
            texts_add(dataset->pool, &parts, "%s",
                      dataset_describe(dataset, field, record->value[field]));
    }
    return texts_join(dataset->pool, parts, ", ");
}

const char *dataset_json_text(struct pool *pool, json_t *json)
{
    if (json_is_string(json))
        return json_string_value(json);
    if (json_is_number(json))
        return pool_format(pool, json_is_real(json) ? "%.15g" : "%.0f", json_number_value(json));
    if (json_is_boolean(json))
        return json_is_true(json) ? "true" : "false";
    struct texts parts = {0};
    for (size_t i = 0; i < json_array_size(json); i++)
        texts_add(pool, &parts, "%s", dataset_json_text(pool, json_array_get(json, i)));
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach(json, key, member)
        texts_add(pool, &parts, "%s=%s", key, dataset_json_text(pool, member));
    return parts.count ? texts_join(pool, parts, json_is_array(json) ? ", " : ":") : "";
}
