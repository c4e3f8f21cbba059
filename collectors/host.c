#include "collectors/host.h"

#include "common/numbers.h"
#include "common/text.h"

#include <ctype.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef HAVE_HWLOC
#include <hwloc.h>
#endif

struct host_name host_name(void)
{
    struct host_name name = {{0}};
    gethostname(name.text, sizeof name.text - 1);
    return name;
}

json_t *host_read(const char *path, const char *key)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char line[PATH_MAX];
    json_t *value = NULL;
    while (!value && fgets(line, sizeof line, file))
        if (text_starts(line, key)) {
            const char *rest = line + strlen(key);
            rest += strspn(rest, ": \t");
            value = json_stringn(rest, strcspn(rest, "\n"));
        }
    fclose(file);
    return value;
}

/* The number that host_read finds, times `unit`; INT64_MAX for none, or for "max". */
static int64_t read_bytes(const char *path, const char *key, int64_t unit)
{
    json_t *value = host_read(path, key);
    const char *text = json_string_value(value);
    const int64_t bytes =
        text && isdigit((unsigned char)*text) ? strtoll(text, NULL, 10) * unit : INT64_MAX;
    json_decref(value);
    return bytes;
}

int64_t host_limit_bytes(FILE *groups, const char *root)
{
    int64_t bytes = INT64_MAX;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        /* NUMBER:CONTROLLERS:GROUP, where version 2 lists no controllers. */
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (!group)
            continue;
        const bool unified = !*controllers;
        bool memory = unified;
        while (!memory && controllers)
            memory = strcmp(strsep(&controllers, ","), "memory") == 0;
        for (int length = (int)strlen(group); memory && length >= 0; length--)
            if (group[length] == '/' || group[length] == '\0') {
                char path[2 * PATH_MAX];
                snprintf(path, sizeof path, "%s%s%.*s/%s", root, unified ? "" : "/memory", length,
                         group, unified ? "memory.max" : "memory.limit_in_bytes");
                bytes = smaller(bytes, read_bytes(path, "", 1));
            }
    }
    return bytes;
}

int64_t host_free_bytes(void)
{
    const int64_t available = read_bytes("/proc/meminfo", "MemAvailable", 1024);
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return available;
    const int64_t limit = host_limit_bytes(groups, "/sys/fs/cgroup");
    fclose(groups);
    return smaller(available, limit);
}

#ifdef HAVE_HWLOC
static void count_parts(json_t *binding)
{
    static const struct {
        const char *key;
        hwloc_obj_type_t type;
    } parts[] = {{"cores", HWLOC_OBJ_CORE},
                 {"numa_nodes", HWLOC_OBJ_NUMANODE},
                 {"packages", HWLOC_OBJ_PACKAGE}};
    hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology) < 0)
        return;
    /* The x86 component would move this process from core to core to question each. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    if (cpus && hwloc_topology_load(topology) == 0 &&
        hwloc_get_cpubind(topology, cpus, HWLOC_CPUBIND_THREAD) == 0)
        for (size_t i = 0; i < LENGTH(parts); i++) {
            json_int_t count = 0;
            hwloc_obj_t part = NULL;
            while ((part = hwloc_get_next_obj_by_type(topology, parts[i].type, part)))
                count += hwloc_bitmap_intersects(part->cpuset, cpus);
            json_object_set_new(binding, parts[i].key, json_integer(count));
        }
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(topology);
}
#endif

json_t *host_binding(void)
{
    json_t *binding =
        json_pack("{so*}", "cpus", host_read("/proc/self/status", "Cpus_allowed_list"));
#ifdef HAVE_HWLOC
    count_parts(binding);
#endif
    return binding;
}
