#include "bench/measure/rank_map.h"

#include "common/memory.h"
#include "common/numbers.h"
#include "common/text.h"
#include "common/units.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct lines {
    int32_t (*coordinates)[SHAPE_MAX_AXES];
    int32_t count, room;
    struct shape shape;
};

static int read_line(struct lines *lines, char *text, struct error *error)
{
    static const char separators[] = " \t\r\n,;()[]\"";
    int32_t point[SHAPE_MAX_AXES] = {0}, axes = 0;
    char *rest = NULL;
    text[strcspn(text, "#")] = '\0';
    for (char *word = strtok_r(text, separators, &rest); word;
         word = strtok_r(NULL, separators, &rest)) {
        int64_t value = 0;
        if (axes == SHAPE_MAX_AXES)
            return error_input(error, "a torus has at most %d axes", SHAPE_MAX_AXES);
        if (units_parse_whole(word, QUANTITY_COUNT, 0, SHAPE_MAX_POINTS - 1, &value, error) < 0)
            return -1;
        lines->shape.side[axes] = (int32_t)larger(lines->shape.side[axes], value + 1);
        point[axes++] = (int32_t)value;
    }
    if (axes == 0)
        return 0;
    if (lines->count > 0 && axes != lines->shape.axes)
        return error_input(error, "%d coordinates, where earlier lines have %d", axes,
                           lines->shape.axes);
    if (lines->count == SHAPE_MAX_POINTS)
        return error_input(error, "too many ranks; the most is %d", SHAPE_MAX_POINTS);
    if (lines->count == lines->room) {
        lines->room = 2 * lines->room + 64;
        lines->coordinates = memory_resize(lines->coordinates, (size_t)lines->room, sizeof point);
    }
    lines->shape.axes = axes;
    memcpy(lines->coordinates[lines->count++], point, sizeof point);
    return 0;
}

static int read_lines(struct lines *lines, FILE *file, struct error *error)
{
    char text[4096];
    for (long number = 1; fgets(text, sizeof text, file); number++) {
        const size_t skipped = text_starts(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        if (!strchr(text, '\n') && !feof(file))
            return error_input(error, "line %ld is too long, or is not UTF-8 text", number);
        if (read_line(lines, text + skipped, error) < 0)
            return error_context(error, "line %ld", number);
    }
    if (ferror(file))
        return error_input(error, "%s", strerror(errno));
    double points = 1;
    for (int32_t axis = 0; axis < lines->shape.axes; axis++)
        points *= lines->shape.side[axis];
    if (lines->count == 0)
        return error_input(error, "no coordinates; give a line such as \"0 2 1\" for each rank");
    if (points != lines->count)
        return error_input(error,
                           "%d ranks do not match the %.0f points of a %s torus; give each "
                           "point once, counting from 0, and no rank numbers",
                           lines->count, points, shape_format(&lines->shape).text);
    return 0;
}

/* `map` has room for twice its points, and the second half is scratch space. */
static int assign(const struct lines *lines, struct rank_map *map, struct error *error)
{
    map->shape = lines->shape;
    int32_t *rank_at = map->point + lines->count;
    memset(rank_at, 0xff, (size_t)lines->count * sizeof *rank_at);
    for (int32_t rank = 0; rank < lines->count; rank++) {
        const int32_t point = map->point[rank] = shape_point(&map->shape, lines->coordinates[rank]);
        if (rank_at[point] >= 0)
            return error_input(error, "ranks %d and %d have the same coordinates", rank_at[point],
                               rank);
        rank_at[point] = rank;
    }
    return 0;
}

struct rank_map *rank_map_read(const char *path, struct error *error)
{
    struct lines lines = {0};
    struct rank_map *map = NULL;
    FILE *file = fopen(path, "re");
    int status = file ? read_lines(&lines, file, error) : error_input(error, "%s", strerror(errno));
    if (status == 0) {
        map = memory_new(1, sizeof *map + 2 * (size_t)lines.count * sizeof *map->point);
        status = assign(&lines, map, error);
    }
    if (file)
        fclose(file);
    free(lines.coordinates);
    if (status == 0)
        return map;
    free(map);
    error_prepend(error, "%s", path);
    return NULL;
}
