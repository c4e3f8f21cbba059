#include "bench/rtl/program.h"

#include "bench/model/simulation.h"

enum {
    LEAST_WORD_BYTES = 4,
    MOST_WORD_BYTES = 4096, /* Verilator's limit on a constant lies not far above */
    LEAST_RAM_BYTES = 64 << 10,
    MOST_RAM_BYTES = 1 << 30,
    SCRATCH_PACKETS = 2, /* for each lane */
};

/* The codes of design/alu.v and design/integer_unit.v, plus one. */
static const uint8_t type_codes[DATATYPE_COUNT] = {
    [DATATYPE_INT32] = 1, [DATATYPE_INT64] = 2, [DATATYPE_FLOAT] = 3, [DATATYPE_DOUBLE] = 4};
static const uint8_t op_codes[OP_COUNT] = {
    [OP_SUM] = 1, [OP_MIN] = 2, [OP_MAX] = 3, [OP_BAND] = 4, [OP_BOR] = 5, [OP_BXOR] = 6};

static int choose_operation(struct firmware *firmware, struct error *error)
{
    const struct plan *plan = firmware->plan;
    const struct datatype_traits *type = &datatypes[plan->datatype];
    const int64_t word_bytes = plan->costs->word_bytes;
    const char *section = plan_has_cards(plan) ? "fpga" : "switch";
    if (word_bytes < larger(LEAST_WORD_BYTES, plan->element_bytes) || word_bytes > MOST_WORD_BYTES)
        return error_unsupported(error, "for this case the design needs a %s.width of %d to %d",
                                 section, (int)larger(LEAST_WORD_BYTES, plan->element_bytes),
                                 MOST_WORD_BYTES);
    if (!collectives[plan->collective].reduces)
        return 0;
    if (!type_codes[plan->datatype] || !op_codes[plan->op] ||
        (type->floating && plan->op != OP_SUM))
        return error_unsupported(error,
                                 "the design has no %s of %s; it adds float and double, and has "
                                 "every op but prod for int32 and int64",
                                 op_names[plan->op], type->name);
    firmware->operation =
        (uint8_t)((type_codes[plan->datatype] - 1) << 3 | (op_codes[plan->op] - 1));
    return 0;
}

int32_t routes_find(struct routes routes, int32_t peer, int32_t lane)
{
    for (size_t i = 0; i < routes.count; i++)
        if (routes.at[i].peer == peer && routes.at[i].lane == lane)
            return (int32_t)i;
    return -1;
}

/* A card's peers share its ports, whereas a switch has one for each. */
static int32_t port_of(const struct plan *plan, struct device_program *program, int32_t peer)
{
    if (plan_has_cards(plan)) {
        program->ports = plan->costs->channel[CHANNEL_DEVICE_TO_DEVICE].engines;
        return peer < plan->ranks
                   ? HOST_PORT
                   : 1 + network_port(plan, plan_site(plan, program->actor), plan_site(plan, peer));
    }
    const struct routes both[] = {program->inbound, program->outbound};
    for (size_t way = 0; way < LENGTH(both); way++)
        for (size_t i = 0; i < both[way].count; i++)
            if (both[way].at[i].peer == peer)
                return both[way].at[i].port;
    return ++program->ports;
}

/* One device's schedule, as it is gone through. */
struct compilation {
    struct pool *pool;
    struct firmware *firmware;
    struct device_program *program;
};

/* Numbers channels as they are first used, which makes the peers of a step a range. False if they
 * are not. */
static bool add_routes(const struct compilation *compilation, struct routes *routes,
                       const struct transfer *transfers, int32_t count, int32_t lane)
{
    struct firmware *firmware = compilation->firmware;
    const struct plan *plan = firmware->plan;
    for (int32_t i = 0, before = 0; i < count; i++) {
        int32_t number = routes_find(*routes, transfers[i].peer, lane);
        if (number < 0) {
            struct route route = {.peer = transfers[i].peer, .lane = lane};
            route.port = port_of(plan, compilation->program, route.peer);
            for (size_t other = 0; other < routes->count; other++)
                route.slot += routes->at[other].port == route.port;
            number = (int32_t)routes->count;
            POOL_APPEND(compilation->pool, *routes) = route;
        }
        if (i > 0 && number != before + 1)
            return false;
        before = number;
        const int64_t segment = firmware->step.segment;
        const int64_t packets = span_pieces(transfers[i].span, segment);
        const int64_t bytes = span_piece(transfers[i].span, segment, 0).count * plan->element_bytes;
        routes->at[number].packets += packets;
        firmware->credits = larger(firmware->credits, routes->at[number].packets);
        firmware->packet_bytes = larger(firmware->packet_bytes, bytes);
        firmware->words += (double)packets * (double)logic_words(plan->costs, bytes);
    }
    return true;
}

static const struct region *region_at(const struct device_program *program, struct span span)
{
    for (size_t i = 0; i < program->regions.count; i++)
        if (spans_overlap(program->regions.at[i].span, span))
            return &program->regions.at[i];
    return NULL;
}

static bool differ(struct span a, struct span b)
{
    return a.offset != b.offset || a.count != b.count;
}

static void keep(const struct compilation *compilation, struct span span)
{
    const struct region *region = region_at(compilation->program, span);
    if (span.count > 0 && (!region || differ(region->span, span)))
        POOL_APPEND(compilation->pool, compilation->program->regions) = (struct region){span, 0};
}

static bool add_step(const struct compilation *compilation, int32_t lane)
{
    const struct step *step = &compilation->firmware->step;
    struct device_program *program = compilation->program;
    if (step->receives && step->receive->combine)
        keep(compilation, step->receive->span);
    if (step->sends && !(step->relay && step->receives))
        keep(compilation, step->send->span);
    const int32_t hosts = plan_joins_host(compilation->firmware->plan, step);
    return lane < ENGINE_LANES && !step->copy.count && !step->after &&
           add_routes(compilation, &program->inbound, step->receive, hosts, lane) &&
           add_routes(compilation, &program->inbound, step->receive + hosts, step->receives - hosts,
                      lane) &&
           add_routes(compilation, &program->outbound, step->send, step->sends, step->to_lane);
}

/* Notes whether a span overlaps a region that it is not, and whether it is one of whole words. */
static void inspect(const struct compilation *compilation, struct span span, bool *aligned)
{
    const struct plan *plan = compilation->firmware->plan;
    const struct region *region = region_at(compilation->program, span);
    const int64_t first = span_piece(span, compilation->firmware->step.segment, 0).count;
    compilation->program->nested |= region && differ(region->span, span);
    *aligned &=
        (span.offset | span.count | first) * plan->element_bytes % plan->costs->word_bytes == 0;
}

static int compile_device(const struct compilation *compilation, struct error *error)
{
    const struct plan *plan = compilation->firmware->plan;
    struct step *step = &compilation->firmware->step;
    const int32_t actor = compilation->program->actor;
    for (int32_t lane = 0; lane < plan->lanes; lane++)
        for (int32_t index = 0; schedule_step(plan, actor, lane, index, step); index++)
            if (!add_step(compilation, lane))
                return error_unsupported(error, "a step of %s does not fit a descriptor",
                                         plan->algorithm->name);
    bool aligned = true;
    for (int32_t lane = 0; compilation->program->regions.count && lane < plan->lanes; lane++)
        for (int32_t index = 0; schedule_step(plan, actor, lane, index, step); index++) {
            if (step->sends)
                inspect(compilation, step->send->span, &aligned);
            if (step->receives)
                inspect(compilation, step->receive->span, &aligned);
        }
    if (compilation->program->nested && !aligned)
        return error_unsupported(error,
                                 "the design cannot shift data within a word, so %s needs blocks "
                                 "and packets that are multiples of its width",
                                 plan->algorithm->name);
    return 0;
}

/* Gives the regions their places after the lanes' scratch space, and returns the words in all. */
static int64_t lay_out(const struct firmware *firmware, struct device_program *program)
{
    const struct plan *plan = firmware->plan;
    const int64_t packet_words = logic_words(plan->costs, firmware->packet_bytes);
    int64_t words = packet_words * ENGINE_LANES * SCRATCH_PACKETS;
    for (size_t i = 0; i < program->regions.count; i++) {
        struct region *region = &program->regions.at[i];
        region->address = words;
        if (!program->nested)
            words += divide_up(region->span.count * plan->element_bytes, firmware->packet_bytes) *
                     packet_words;
    }
    return words + program->nested * logic_words(plan->costs, plan->extent * plan->element_bytes);
}

/* Room that a case cannot fill makes no difference to it, but would take the simulator's memory. So
 * a RAM is as large as the case needs, in steps that are coarse enough for few to be built. */
static int64_t ram_bytes(int64_t needed)
{
    int64_t bytes = LEAST_RAM_BYTES;
    while (bytes < needed)
        bytes *= bytes == LEAST_RAM_BYTES ? 16 : 4;
    return bytes;
}

static int configure(struct firmware *firmware, struct error *error)
{
    const struct plan *plan = firmware->plan;
    const struct costs *costs = plan->costs;
    firmware->credits =
        smaller(firmware->credits, costs->channel[CHANNEL_DEVICE_TO_DEVICE].credits);
    firmware->ring_words =
        INT64_C(1) << log2_up(firmware->credits * logic_words(costs, firmware->packet_bytes));
    int64_t ports = 1, channels = 16, slots = 1, memory_words = 0;
    for (int32_t device = 0; device < plan_devices(plan); device++) {
        struct device_program *program = &firmware->programs[device];
        ports = larger(ports, program->ports);
        while (channels < larger((int64_t)program->inbound.count, (int64_t)program->outbound.count))
            channels *= 8;
        for (size_t i = 0; i < program->inbound.count; i++)
            slots = larger(slots, program->inbound.at[i].slot + 1);
        memory_words = larger(memory_words, lay_out(firmware, program));
    }
    firmware->configuration = (struct configuration){
        .word_bytes = costs->word_bytes,
        .buffer_bytes = ram_bytes(slots * firmware->ring_words * costs->word_bytes),
        .memory_bytes = ram_bytes(memory_words * costs->word_bytes),
        .ports = (int32_t)(plan_has_cards(plan) ? ports : divide_up(ports, 8) * 8),
        .channels = (int32_t)channels,
    };
    if (larger(firmware->configuration.buffer_bytes, firmware->configuration.memory_bytes) >
        MOST_RAM_BYTES)
        return error_unsupported(error, "the design's RAMs hold at most 1 GiB each");
    return 0;
}

int firmware_compile(struct pool *pool, const struct plan *plan, struct firmware *firmware,
                     struct error *error)
{
    *firmware = (struct firmware){
        .plan = plan,
        .credits = 1,
        .programs = POOL_NEW(pool, struct device_program, plan_devices(plan)),
        .step = step_for(pool, plan),
    };
    if (plan->algorithm->adapt)
        return error_unsupported(error,
                                 "the design runs descriptors that are fixed before the call, and "
                                 "%s chooses its steps as it goes; use --detail packet",
                                 plan->algorithm->name);
    if (choose_operation(firmware, error) < 0)
        return -1;
    for (int32_t actor = plan->ranks; actor < plan->actors; actor++) {
        const struct compilation compilation = {pool, firmware,
                                                &firmware->programs[actor - plan->ranks]};
        compilation.program->actor = actor;
        if (compile_device(&compilation, error) < 0)
            return -1;
    }
    return configure(firmware, error);
}

/* A descriptor as it is written, from its last field to its first: see design/sequencer.v. */
struct descriptor {
    const struct firmware *firmware;
    const struct device_program *program;
    int32_t lane;
    int32_t channel_bits, length_bits, memory_bits;
    unsigned char *bits;
    int64_t position;
};

static void put(struct descriptor *descriptor, int32_t count, int64_t value)
{
    bits_put(descriptor->bits, descriptor->position, count, value);
    descriptor->position += count;
}

/* See design/cursor.v. */
static void put_transfers(struct descriptor *descriptor, const struct transfer *transfers,
                          int32_t count, int32_t first_channel)
{
    const struct firmware *firmware = descriptor->firmware;
    const struct plan *plan = firmware->plan;
    const struct span span = count ? transfers->span : (struct span){0};
    const int64_t packets = span_pieces(span, firmware->step.segment);
    const struct region *region = region_at(descriptor->program, span);
    int64_t address =
        logic_words(plan->costs, firmware->packet_bytes) * descriptor->lane * SCRATCH_PACKETS;
    if (region)
        address = region->address + descriptor->program->nested * span.offset *
                                        plan->element_bytes / plan->costs->word_bytes;
    put(descriptor, descriptor->channel_bits, first_channel + count - 1);
    put(descriptor, descriptor->channel_bits, first_channel);
    put(descriptor, 1, region != NULL);
    put(descriptor, descriptor->memory_bits, address);
    put(descriptor, descriptor->length_bits,
        span_piece(span, firmware->step.segment, packets - 1).count * plan->element_bytes);
    put(descriptor, COUNT_BITS, count ? packets : 0);
}

static void put_step(struct descriptor *descriptor, const struct step *step)
{
    const struct firmware *firmware = descriptor->firmware;
    const struct routes inbound = descriptor->program->inbound;
    const struct routes outbound = descriptor->program->outbound;
    const int32_t hosts = plan_joins_host(firmware->plan, step);
    const int32_t first_target =
        step->sends ? routes_find(outbound, step->send->peer, step->to_lane) : 0;
    const int32_t first_source =
        step->receives ? routes_find(inbound, step->receive[hosts].peer, descriptor->lane) : 0;
    put(descriptor, 1, descriptor->program->nested);
    put(descriptor, 5, firmware->operation);
    const int64_t multicast = descriptor->position;
    for (int32_t port = 0; port <= firmware->configuration.ports; port++)
        put(descriptor, 1, 0);
    for (int32_t i = 0; step->multicast && i < step->sends; i++)
        bit_put(descriptor->bits, multicast + outbound.at[first_target + i].port, true);
    put(descriptor, descriptor->channel_bits,
        hosts ? routes_find(inbound, step->receive->peer, descriptor->lane) : 0);
    put(descriptor, 1, hosts);
    put(descriptor, 1, step->receives && step->receive->combine);
    put(descriptor, COUNT_BITS, smaller(plan_device_lead(firmware->plan, step), firmware->credits));
    put_transfers(descriptor, step->send, step->sends, first_target);
    put_transfers(descriptor, step->receive + hosts, step->receives - hosts, first_source);
}

bool firmware_descriptor(struct firmware *firmware, const struct device_program *program,
                         int32_t lane, int32_t *index, unsigned char *bits)
{
    const struct plan *plan = firmware->plan;
    const struct configuration *configuration = &firmware->configuration;
    struct step *step = &firmware->step;
    do {
        if (lane >= plan->lanes || !schedule_step(plan, program->actor, lane, (*index)++, step))
            return false;
    } while (step->sends + step->receives == 0);
    struct descriptor descriptor = {
        firmware,
        program,
        lane,
        .channel_bits = log2_up(configuration->channels),
        .length_bits = log2_up(configuration->buffer_bytes) + 1,
        .memory_bits = log2_up(configuration->memory_bytes / configuration->word_bytes),
    };
    const int32_t transfer_bits = COUNT_BITS + descriptor.length_bits + descriptor.memory_bits + 1 +
                                  2 * descriptor.channel_bits;
    descriptor.bits = bits;
    descriptor.position = (int64_t)lane * (2 * transfer_bits + COUNT_BITS +
                                           descriptor.channel_bits + configuration->ports + 9);
    put_step(&descriptor, step);
    return true;
}
