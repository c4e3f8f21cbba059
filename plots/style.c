#include "plots/style.h"

#include "common/embedded.h"
#include "common/numbers.h"
#include "common/text.h"

#include <string.h>

enum {
    DISTINCT_COLOURS = 7,
    MARKERS = 6,
    LOOKS = STYLE_COLOURS * MARKERS,
    FIRST_MARKER = 4, /* gnuplot's point types from here on are hollow and filled by turns */
};

/* The first is the host's. It and the next six are Okabe and Ito's, for colour-blind readers. */
static const char *const colours[STYLE_COLOURS] = {"#222222", "#0072b2", "#d55e00", "#009e73",
                                                   "#e69f00", "#cc79a7", "#56b4e9", "#882255",
                                                   "#888888", "#999933"};

/* A look is a colour times MARKERS, plus a marker. */
struct wardrobe {
    json_t *looks; /* by name */
    size_t uses[LOOKS], colour_uses[STYLE_COLOURS], marker_uses[MARKERS];
};

static void wear(struct wardrobe *wardrobe, const char *name, size_t look)
{
    wardrobe->uses[look]++;
    wardrobe->colour_uses[look / MARKERS]++;
    wardrobe->marker_uses[look % MARKERS]++;
    json_object_set_new(wardrobe->looks, name, json_integer((json_int_t)look));
}

static size_t look_of(const struct wardrobe *wardrobe, const char *name)
{
    return (size_t)json_integer_value(json_object_get(wardrobe->looks, name));
}

/* Gives a name the look that `pair` from plots/styles/series.json holds, if its colour is free. */
static void dress_known(struct wardrobe *wardrobe, const char *name, const json_t *pair)
{
    const size_t colour = (size_t)json_integer_value(json_array_get(pair, 0));
    if (pair && !json_object_get(wardrobe->looks, name) && wardrobe->colour_uses[colour] == 0)
        wear(wardrobe, name,
             colour * MARKERS + (size_t)json_integer_value(json_array_get(pair, 1)));
}

/* The last colours and the last marker resemble others, and the host's colour would mislead. So
 * these are the last to be taken. */
static size_t wornness(const struct wardrobe *wardrobe, size_t look)
{
    const size_t colour = look / MARKERS, marker = look % MARKERS;
    const size_t of_colour =
        3 * wardrobe->colour_uses[colour] + (colour == 0 ? 2 : colour >= DISTINCT_COLOURS);
    const size_t of_marker = 2 * wardrobe->marker_uses[marker] + (marker == MARKERS - 1);
    return (wardrobe->uses[look] * 3 * STYLE_COLOURS + of_colour) * 2 * LOOKS + of_marker;
}

/* The look at `start`, or the next that is less like those in use. */
static size_t find_look(const struct wardrobe *wardrobe, size_t start)
{
    size_t best = start;
    for (size_t step = 1; step < LOOKS; step++) {
        const size_t look = (start + step) % LOOKS;
        best = wornness(wardrobe, look) < wornness(wardrobe, best) ? look : best;
    }
    return best;
}

static void dress_other(struct wardrobe *wardrobe, const char *name)
{
    uint64_t hash = 0;
    for (const char *letter = name; *letter; letter++)
        hash = random_at(hash, (unsigned char)*letter);
    if (!json_object_get(wardrobe->looks, name))
        wear(wardrobe, name, find_look(wardrobe, hash % LOOKS));
}

/* A backend's look goes to its bare name, or else to the only name that begins with it. */
static void dress_backends(struct wardrobe *wardrobe, struct texts names, json_t *backends)
{
    const char *backend = NULL;
    json_t *pair = NULL;
    json_object_foreach(backends, backend, pair) {
        const char *only = NULL;
        bool several = false, bare = false;
        for (size_t i = 0; i < names.count; i++) {
            if (strcspn(names.at[i], ":,#") != strlen(backend) ||
                !text_starts(names.at[i], backend))
                continue;
            bare |= strcmp(names.at[i], backend) == 0;
            several |= only && strcmp(names.at[i], only) != 0;
            only = names.at[i];
        }
        if (bare || (only && !several))
            dress_known(wardrobe, bare ? backend : only, pair);
    }
}

/* Labels that --where left out keep their looks, so that the others do too. */
static struct texts list_names(const struct layout *layout)
{
    struct texts names = {0};
    bool labels_only = true;
    for (size_t i = 0; i < layout->series.count; i++) {
        const struct series *series = layout->series.at[i];
        POOL_APPEND(layout->pool, names) = series->given;
        labels_only &= strcmp(series->first->label, series->given) == 0;
    }
    return labels_only ? layout->dataset->fields[FIELD_LABEL].texts : names;
}

static void put_on(struct style *style, size_t look)
{
    style->colour = colours[look / MARKERS];
    style->marker = FIRST_MARKER + 2 * (int)(look % MARKERS) + (style->stroke != STROKE_DASHED);
}

const struct style *styles_choose(const struct layout *layout)
{
    json_t *known = json_loads(embedded_text("plots/styles/series.json"), 0, NULL);
    const json_t *algorithms = json_object_get(known, "algorithms");
    struct wardrobe wardrobe = {.looks = json_object()};
    const struct texts names = list_names(layout);
    dress_backends(&wardrobe, names, json_object_get(known, "backends"));
    for (size_t i = 0; i < names.count; i++)
        dress_known(&wardrobe, names.at[i], json_object_get(algorithms, names.at[i]));
    for (size_t i = 0; i < names.count; i++)
        dress_other(&wardrobe, names.at[i]);

    struct style *styles = POOL_NEW(layout->pool, struct style, layout->series.count);
    for (size_t i = 0; i < layout->series.count; i++) {
        const struct record *record = layout->series.at[i]->first;
        styles[i].name = layout->series.at[i]->given;
        styles[i].stroke = record->modelled                              ? STROKE_DASHED
                           : record_is(record, FIELD_SOURCE, "imported") ? STROKE_DOTTED
                                                                         : STROKE_SOLID;
        put_on(&styles[i], look_of(&wardrobe, styles[i].name));
    }
    json_decref(wardrobe.looks);
    json_decref(known);
    return styles;
}

size_t styles_count(struct pool *pool, struct style_list styles)
{
    struct texts names = {0};
    for (size_t i = 0; i < styles.count; i++)
        texts_intern(pool, &names, styles.at[i]->name);
    return names.count;
}

static size_t look_worn(const struct style *style)
{
    size_t colour = 0;
    while (colour + 1 < STYLE_COLOURS && colours[colour] != style->colour)
        colour++;
    return colour * MARKERS + (size_t)(style->marker - FIRST_MARKER) / 2;
}

void styles_separate(struct style_list styles)
{
    struct wardrobe wardrobe = {.looks = json_object()};
    for (size_t i = 0; i < styles.count; i++) {
        const size_t look = look_worn(styles.at[i]);
        if (!json_object_get(wardrobe.looks, styles.at[i]->name) &&
            !wardrobe.colour_uses[look / MARKERS] && !wardrobe.marker_uses[look % MARKERS])
            wear(&wardrobe, styles.at[i]->name, look);
    }
    for (size_t i = 0; i < styles.count; i++) {
        if (!json_object_get(wardrobe.looks, styles.at[i]->name)) {
            const size_t look = look_worn(styles.at[i]), fresh = find_look(&wardrobe, look);
            const size_t colour = (wardrobe.colour_uses[look / MARKERS] ? fresh : look) / MARKERS;
            const size_t marker = (wardrobe.marker_uses[look % MARKERS] ? fresh : look) % MARKERS;
            wear(&wardrobe, styles.at[i]->name, colour * MARKERS + marker);
        }
        put_on(styles.at[i], look_of(&wardrobe, styles.at[i]->name));
    }
    json_decref(wardrobe.looks);
}
