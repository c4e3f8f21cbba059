#include "bench/machine/machine.h"

#include "bench/machine/machine_keys.h"
#include "bench/machine/topology.h"
#include "common/embedded.h"
#include "common/file.h"
#include "common/json.h"
#include "common/text.h"
#include "reports/result.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PRESETS "configs/machines/"

enum {
    MAX_FILE_BYTES = 16 << 20,
    MAX_PRESETS = 64,
    FIRST_SECTION = 6,
};

/* The notes come first; the model does not read them. */
static const char *const top_keys[] = {
    "$schema", "format",  "name",  "summary", "sources", "calibration", [FIRST_SECTION] = "host",
    "nic",     "network", "torus", "gpu",     "fpga",    "switch",      "peach"};

/* The two parts of a key such as "network.bandwidth". */
struct key_parts {
    char section[16];
    const char *member;
};

static struct key_parts key_parts(const char *name)
{
    struct key_parts parts = {.member = strchr(name, '.') + 1};
    memcpy(parts.section, name, strcspn(name, "."));
    return parts;
}

/* Takes `value`, and fails if it is NULL. */
static int store_value(json_t *description, const char *name, json_t *value)
{
    const struct key_parts parts = key_parts(name);
    return json_object_set_new(object_section(description, parts.section), parts.member, value);
}

json_t *machine_value(const json_t *description, const char *name)
{
    const struct key_parts parts = key_parts(name);
    return json_object_get(json_object_get(description, parts.section), parts.member);
}

static int tidy_section(const char *section, json_t *members, json_t *tidy, struct error *error)
{
    if (!json_is_object(members))
        return error_input(error, "%s: expected an object, {...}", section);
    const char *typed = NULL;
    json_t *value = NULL;
    json_object_foreach(members, typed, value) {
        char name[128];
        snprintf(name, sizeof name, "%s.%s", section, typed);
        const struct machine_key *key = machine_key_find(name, error);
        if (!key)
            return -1;
        if (machine_value(tidy, key->name))
            return error_input(error, "%s is given twice", key->name);
        struct machine scratch;
        if (store_value(tidy, key->name, machine_key_read(key, value, &scratch, error)) < 0)
            return -1;
    }
    return 0;
}

static int check_format(const char *format, struct error *error)
{
    if (format && names_equal(format, MACHINE_FORMAT))
        return 0;
    return error_input(error, "format is '%s', but a machine file's is \"" MACHINE_FORMAT "\"",
                       format ? format : "not text");
}

/* Copies `typed` into `tidy` with every key and value in canonical spelling. */
static int tidy_description(json_t *typed, json_t *tidy, struct error *error)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(typed, name, value) {
        const int row = names_find(NAMES(top_keys), "key", name, error);
        if (row < 0)
            return -1;
        if (json_object_get(tidy, top_keys[row]))
            return error_input(error, "%s is given twice", top_keys[row]);
        const bool section = row >= FIRST_SECTION;
        json_object_set_new(tidy, top_keys[row], section ? json_object() : json_incref(value));
        if (section && tidy_section(top_keys[row], value, tidy, error) < 0)
            return -1;
        if (names_equal(name, "format") && check_format(json_string_value(value), error) < 0)
            return -1;
    }
    json_object_set_new(tidy, "format", json_string(MACHINE_FORMAT));
    const json_t *given = json_object_get(tidy, "name");
    if (given && (json_string_length(given) == 0 ||
                  json_string_length(given) >= sizeof((struct machine){0}.name)))
        return error_input(error, "name: expected text of 1 to 127 bytes");
    return 0;
}

static bool is_preset(const struct embedded_file *file)
{
    return text_starts(file->path, PRESETS);
}

static json_t *load_preset(const char *name, struct error *error)
{
    struct preset {
        const char *name, *text;
        char stem[64];
    } presets[MAX_PRESETS] = {{.name = "local"}};
    size_t count = 1;
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (is_preset(file) && count < MAX_PRESETS) {
            struct preset *preset = &presets[count++];
            sscanf(file->path, PRESETS "%63[^.]", preset->stem);
            preset->name = preset->stem;
            preset->text = file->text;
        }
    const int row = names_find(NAMES(presets), "machine", name, error);
    if (row == 0)
        error_input(error, "'local' is not a described machine; give a preset or a machine file");
    return row > 0 ? json_loads(presets[row].text, 0, NULL) : NULL;
}

json_t *machine_read(const char *name, struct error *error)
{
    const bool is_path = strpbrk(name, "./");
    json_t *typed = is_path ? NULL : load_preset(name, error);
    if (!typed && (is_path || access(name, F_OK) == 0))
        typed = file_read_json(name, MAX_FILE_BYTES, error);
    if (!typed)
        return NULL;

    json_t *tidy = json_object();
    const int status = tidy_description(typed, tidy, error);
    json_decref(typed);
    if (!json_object_get(tidy, "name")) {
        const char *base = basename(name), *dot = strrchr(base, '.');
        json_object_set_new(tidy, "name",
                            json_stringn(base, dot ? (size_t)(dot - base) : strlen(base)));
    }
    if (status == 0)
        return tidy;
    error_context(error, "%s", name);
    json_decref(tidy);
    return NULL;
}

json_t *machine_load(const char *name, struct error *error)
{
    json_t *description = machine_read(name, error);
    struct machine machine;
    if (!description || machine_parse(description, &machine, error) == 0)
        return description;
    error_context(error, "%s", name);
    json_decref(description);
    return NULL;
}

json_t *machine_presets(void)
{
    json_t *presets = json_object();
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (is_preset(file)) {
            json_t *description = json_loads(file->text, 0, NULL);
            json_object_set(presets, json_string_value(json_object_get(description, "name")),
                            json_object_get(description, "summary"));
            json_decref(description);
        }
    return presets;
}

/* A file that gives only fpga.latency gives the whole way from card to card, and so says that the
 * cards save all of its own network.latency. */
static bool implies_saving(const json_t *description)
{
    return machine_value(description, "fpga.latency") &&
           !machine_value(description, "fpga.latency_saving");
}

/* No override changes what the cards save, unless it is of that key. */
void machine_put(json_t *description, const char *name, json_t *value)
{
    json_t *network_latency = machine_value(description, "network.latency");
    if (implies_saving(description) && network_latency)
        store_value(description, "fpga.latency_saving", json_incref(network_latency));
    store_value(description, name, json_incref(value));
    if (implies_saving(description))
        store_value(description, "fpga.latency_saving", json_string("0 ns"));
    json_object_del(json_object_get(description, "sources"), name);
}

json_t *machine_set(json_t *description, const char *key, const char *text, struct error *error)
{
    const struct machine_key *row = machine_key_find(key, error);
    if (!row)
        return NULL;
    struct machine scratch;
    json_t *typed = json_string_nocheck(text);
    json_t *value = machine_key_read(row, typed, &scratch, error);
    json_decref(typed);
    if (!value)
        return NULL;
    machine_put(description, row->name, value);
    return json_pack("{so}", row->name, value);
}

void machine_set_source(json_t *description, const char *key, const char *source)
{
    json_object_set_new(object_section(description, "sources"), key, result_message(source));
}

/* Reads one key, or its default. */
static int parse_key(const json_t *description, const struct machine_key *key,
                     struct machine *machine, struct error *error)
{
    const struct machine_key *source = key;
    while (!machine_value(description, source->name) && source->fallback &&
           *source->fallback == '=')
        source = machine_key_find(source->fallback + 1, error);
    const json_t *given = machine_value(description, source->name);
    if (!given && !source->fallback)
        return key->form == KEY_SHAPE ? 0 : error_input(error, "%s is missing", source->name);

    json_t *fallback = given ? NULL : json_string(source->fallback);
    json_t *canonical = machine_key_read(key, given ? given : fallback, machine, error);
    const int status = canonical ? 0 : -1;
    json_decref(canonical);
    json_decref(fallback);
    return status;
}

static int validate_logic(const char *section, const struct machine_logic *logic, int64_t groups,
                          struct error *error)
{
    if (logic->width_bytes & (logic->width_bytes - 1))
        return error_input(error, "%s.width: %lld bytes is not a power of two", section,
                           (long long)logic->width_bytes);
    if (logic->buffer_bytes / groups < (int64_t)sizeof(double))
        return error_input(error, "%s.buffer: %lld bytes leave less than 8 for each of %lld groups",
                           section, (long long)logic->buffer_bytes, (long long)groups);
    return 0;
}

static int parse_range(json_t *calibration, struct machine_range *range, struct error *error)
{
    range->present = calibration != NULL;
    range->measured = json_is_true(json_object_get(calibration, "measured"));
    if (calibration &&
        json_unpack(calibration, "{s[II!] s[II!]}", "bytes", &range->bytes[0], &range->bytes[1],
                    "ranks", &range->ranks[0], &range->ranks[1]) < 0)
        return error_input(error,
                           "calibration: expected \"bytes\" and \"ranks\", each as [LEAST, MOST]");
    return 0;
}

int machine_parse(const json_t *description, struct machine *machine, struct error *error)
{
    *machine = (struct machine){
        .gpu.present = json_object_get(description, "gpu") != NULL,
        .fpga.present = json_object_get(description, "fpga") != NULL,
        .reducer.present = json_object_get(description, "switch") != NULL,
        .peach.present = json_object_get(description, "peach") != NULL,
    };
    const char *name = json_string_value(json_object_get(description, "name"));
    snprintf(machine->name, sizeof machine->name, "%s", name ? name : "unnamed");
    const struct machine_key *keys = machine_keys.rows;
    for (size_t row = 0; row < machine_keys.count; row++)
        if (parse_key(description, &keys[row], machine, error) < 0)
            return -1;
    if (implies_saving(description))
        machine->fpga.latency_saving_ns = machine->network.latency_ns;
    if (parse_range(json_object_get(description, "calibration"), &machine->calibrated, error) < 0 ||
        validate_logic("fpga", &machine->fpga.logic, 1, error) < 0)
        return -1;
    return validate_logic("switch", &machine->reducer.logic, machine->reducer.groups, error);
}

int machine_size(const struct machine *machine, struct workload *workload, struct error *error)
{
    const struct machine_network *network = &machine->network;
    const int64_t per_node = machine->host.ranks_per_node;
    const struct topology_kind *kind = topology_kind_of(network);
    if (!workload->ranks && !workload->shape.axes)
        workload->shape = network->shape;

    int64_t ranks = workload->ranks;
    if (!ranks)
        ranks = per_node * (workload->shape.axes ? shape_points(&workload->shape) : network->nodes);
    if (ranks > SHAPE_MAX_POINTS)
        return error_input(error, "%lld ranks are too many; the most is %d", (long long)ranks,
                           SHAPE_MAX_POINTS);
    workload->ranks = (int32_t)ranks;

    const int32_t nodes = (int32_t)divide_up(ranks, per_node);
    if (!workload->shape.axes && kind->shape)
        workload->shape = kind->shape(network, nodes);
    if (workload->shape.axes && shape_points(&workload->shape) != nodes)
        return error_input(error, "shape %s has %d nodes, but %d ranks at %lld a node need %d",
                           shape_format(&workload->shape).text, shape_points(&workload->shape),
                           workload->ranks, (long long)per_node, nodes);
    if (kind->holds && !kind->holds(network, topology_slots(network, nodes)))
        return error_input(error,
                           "%d nodes need too many groups for the model; raise "
                           "network.leaf_nodes or network.group_leaves",
                           nodes);
    return 0;
}

double machine_card_latency_ns(const struct machine *machine)
{
    return fmax(machine->network.latency_ns - machine->fpga.latency_saving_ns, 0) +
           machine->fpga.latency_ns;
}

bool machine_extrapolates(const struct machine *machine, const struct workload *workload)
{
    const struct machine_range *range = &machine->calibrated;
    const bool sized = !collectives[workload->collective].empty;
    return range->present &&
           (workload->ranks < range->ranks[0] || workload->ranks > range->ranks[1] ||
            (sized && (workload->bytes < range->bytes[0] || workload->bytes > range->bytes[1])));
}
