#include "reports/pick.h"

#include "reports/ranking.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_IN_A_SENTENCE = 3,
};

/* The "KEY=VALUE" between the colons of `options`. */
static struct texts split_options(struct pool *pool, const char *options)
{
    struct texts parts = {0};
    for (size_t length = 0; *options; options += length + (options[length] == ':')) {
        length = strcspn(options, ":");
        texts_add(pool, &parts, "%.*s", (int)length, options);
    }
    return parts;
}

/* A file has a segment in bytes, and a user writes it as "16K". */
static const char *spell_option(struct pool *pool, const char *option)
{
    static const char key[] = "segment=";
    long long bytes =
        strncmp(option, key, strlen(key)) == 0 ? strtoll(option + strlen(key), NULL, 10) : 0;
    int power = 0;
    for (; bytes > 0 && bytes % 1024 == 0 && power < 3; power++)
        bytes /= 1024;
    return power ? pool_format(pool, "%s%lld%c", key, bytes, "KMG"[power - 1]) : option;
}

const char *pick_text(struct pool *pool, const char *algorithm, const char *options)
{
    const struct texts own = split_options(pool, options);
    struct texts parts = {0};
    if (*algorithm)
        POOL_APPEND(pool, parts) = algorithm;
    for (size_t i = 0; i < own.count; i++)
        POOL_APPEND(pool, parts) = spell_option(pool, own.at[i]);
    return texts_join(pool, parts, ":");
}

static const char *pick_of(struct pool *pool, const struct record *record)
{
    return pick_text(pool, record_text(record, FIELD_ALGORITHM),
                     record_text(record, FIELD_OPTIONS));
}

/* Whether `word` is one of the parts of a label such as "host:ring#2". */
static bool has_part(const char *label, const char *word)
{
    for (const char *at = label; *word && (at = strstr(at, word)); at++)
        if ((at == label || strchr(": ", at[-1])) && strchr(":#= ", at[strlen(word)]))
            return true;
    return !*word;
}

/* Whether the label gives the key of "KEY=VALUE" a value, or has that value as a part. */
static bool has_option(struct pool *pool, const char *label, const char *option)
{
    const size_t length = strcspn(option, "=");
    const char *key = pool_format(pool, "%.*s", (int)length, option);
    if (has_part(label, key))
        return !has_part(label, pool_format(pool, "%s=auto", key));
    return option[length] && isalpha((unsigned char)option[length + 1]) &&
           has_part(label, option + length + 1);
}

const char *pick_unless_labelled(struct pool *pool, const struct record *record)
{
    /* No log tells which algorithm its library ran. */
    bool said = has_part(record->label, record_text(record, FIELD_ALGORITHM)) ||
                (record_is(record, FIELD_SOURCE, "imported") &&
                 record_is(record, FIELD_ALGORITHM, "library"));
    const struct texts options = split_options(pool, record_text(record, FIELD_OPTIONS));
    for (size_t i = 0; i < options.count; i++)
        said &= has_option(pool, record->label, options.at[i]);
    return said || !record->ok ? "" : pick_of(pool, record);
}

/* Neighbouring rows in which a series ran the same, or did not run for the same reason. */
struct pick_stretch {
    const char *text;
    bool ran;
    size_t first, last;
};

struct pick_stretches {
    struct pick_stretch *at;
    size_t count;
};

static struct pick_stretches find_stretches(struct pool *pool, const struct panel *panel,
                                            const struct series *series)
{
    struct pick_stretches stretches = {0};
    for (size_t i = 0; i < panel->rows.count; i++) {
        const struct record *record = case_row_record(&panel->rows.at[i], series);
        if (!record)
            continue;
        const char *text =
            record->ok
                ? pick_unless_labelled(pool, record)
                : pool_format(pool, "%s: %s", record_text(record, FIELD_STATUS), record->reason);
        if (stretches.count && strcmp(stretches.at[stretches.count - 1].text, text) == 0)
            stretches.at[stretches.count - 1].last = i;
        else
            POOL_APPEND(pool, stretches) = (struct pick_stretch){text, record->ok, i, i};
    }
    return stretches;
}

static size_t count_picks(struct pick_stretches stretches)
{
    size_t count = 0;
    for (size_t i = 0; i < stretches.count; i++)
        count += stretches.at[i].ran && *stretches.at[i].text;
    return count;
}

/* Each pick is written once, where it begins, so that the eye finds the changes. */
static struct column make_column(struct pool *pool, const struct panel *panel,
                                 const struct series *series)
{
    struct column column = {.title = series->title, .left = true};
    const char *above = "";
    for (size_t i = 0; i < panel->rows.count; i++) {
        const struct record *record = case_row_record(&panel->rows.at[i], series);
        const char *pick = record && record->ok ? pick_of(pool, record) : "";
        POOL_APPEND(pool, column.cells) = *pick && strcmp(pick, above) == 0 ? "same" : pick;
        above = pick;
    }
    return column;
}

static void note_untimed(const struct layout *layout, const struct panel *panel,
                         const struct series *series, struct pick_stretches all,
                         struct table *table)
{
    for (const struct pick_stretch *own = all.at; own < all.at + all.count; own++)
        if (!own->ran)
            texts_add(layout->pool, &table->notes, "%s%s is %s", series->title,
                      all.count == 1 ? "" : panel_span(layout, panel, own->first, own->last),
                      own->text);
}

void pick_note_untimed(const struct layout *layout, const struct panel *panel, struct table *table)
{
    for (size_t s = 0; s < panel->series.count; s++)
        note_untimed(layout, panel, panel->series.at[s],
                     find_stretches(layout->pool, panel, panel->series.at[s]), table);
}

struct table pick_note_panel(const struct layout *layout, const struct panel *panel,
                             struct table *table)
{
    struct pool *pool = layout->pool;
    struct pick_stretches *all = POOL_NEW(pool, struct pick_stretches, panel->series.count);
    bool crowded = false;
    for (size_t s = 0; s < panel->series.count; s++) {
        all[s] = find_stretches(pool, panel, panel->series.at[s]);
        crowded |= count_picks(all[s]) > MOST_IN_A_SENTENCE;
    }
    struct table second = panel_table(layout, panel, "what ran");
    second.minor = true;
    for (size_t s = 0; s < panel->series.count; s++) {
        const struct series *series = panel->series.at[s];
        const bool tabulated = crowded && count_picks(all[s]) > 1;
        struct texts picks = {0};
        for (const struct pick_stretch *own = all[s].at; own < all[s].at + all[s].count; own++) {
            const char *span =
                all[s].count == 1 ? "" : panel_span(layout, panel, own->first, own->last);
            if (own->ran && *own->text && !tabulated)
                texts_add(pool, &picks, "%s%s", own->text, span);
        }
        if (picks.count)
            texts_add(pool, &table->notes, "%s ran %s.", series->title,
                      texts_join(pool, picks, ", "));
        if (tabulated)
            POOL_APPEND(pool, second.columns) = make_column(pool, panel, series);
    }
    for (size_t s = 0; s < panel->series.count; s++)
        note_untimed(layout, panel, panel->series.at[s], all[s], table);
    return second;
}

void pick_note_records(const struct layout *layout, struct table *table)
{
    struct pool *pool = layout->pool;
    const struct groups groups = records_group(pool, layout->records, layout->series_fields);
    for (const struct records *group = groups.at; group < groups.at + groups.count; group++) {
        struct texts picks = {0};
        for (size_t i = 0; i < group->count && picks.count <= MOST_IN_A_SENTENCE; i++) {
            const char *pick = pick_unless_labelled(pool, group->at[i]);
            if (*pick)
                texts_intern(pool, &picks, pick);
        }
        if (picks.count > MOST_IN_A_SENTENCE)
            picks.at[MOST_IN_A_SENTENCE] = "and others";
        if (picks.count)
            texts_add(pool, &table->notes, "%s ran %s.",
                      layout_series_name(layout, group->at[0]->series),
                      texts_join(pool, picks, ", "));
    }
}
