/* Every algorithm of every device gives the right data, or says why it cannot. The cases come from
 * the backends' tables, and the model checks each in full. */
#include "t/devices.h"

#define DEVICES "torus-cluster peach.overhead=50ns"
#define CRAMPED DEVICES " fpga.buffer=200 network.mtu=100 switch.buffer=1624"

static const int32_t rank_counts[] = {1, 2, 3, 5, 8, 13, 27, 64};

/* With CRAMPED, a packet is 96 bytes, a block 203, and a buffer holds two packets. */
static const int64_t sizes[] = {4, 96, 100, 204, 1196};

static const char *const fabrics[] = {
    "network.topology=flat network.radix=4",
    "network.topology=torus",
    "network.topology=torus network.fold=2x3x2",
    "network.topology=mesh network.placement=random",
    "network.topology=ring",
    "network.topology=fat-tree network.radix=4",
    "network.topology=fat-tree network.radix=8 network.taper=3 network.placement=random",
};

static void assert_right(struct model_case c)
{
    const bool paired = collectives[c.workload.collective].pairing;
    const bool shared = strstr(c.machine, "ranks_per_node") != NULL;
    if (paired && (c.workload.ranks < 2 || shared))
        return;
    if (c.workload.collective == COLLECTIVE_BARRIER)
        c.workload.bytes = 0;
    json_t *result = good_result_of(c);
    assert_string_equal(result_text(result, "check"), "full");
    assert_true(c.workload.ranks == 1 || figure_in(result, "time_ns.median") > 0);
    json_decref(result);
}

/* Writes the algorithm with combination `number` of its choices; false past the last. */
static bool spell(const struct backend *backend, const struct algorithm *algorithm, size_t number,
                  struct model_case *c)
{
    int used = snprintf(c->backend, sizeof c->backend, "%s:%s", backend->name, algorithm->name);
    for (const struct parameter *p = algorithm->parameters;
         p < algorithm->parameters + PARAMETERS_MAX && p->name; p++) {
        const size_t count = p->choices.count ? p->choices.count : 2, choice = number % count;
        char *end = c->backend + used;
        const size_t room = sizeof c->backend - (size_t)used;
        number /= count;
        if (p->choices.count && names_at(p->choices, choice))
            used += snprintf(end, room, ":%s=%s", p->name, names_at(p->choices, choice));
        else if (!p->choices.count && choice)
            used += snprintf(end, room, ":%s=%d", p->name, p->quantity == QUANTITY_SIZE ? 100 : 3);
    }
    return number == 0;
}

static void for_each_choice(const struct backend *backend, const struct algorithm *algorithm,
                            void (*visit)(struct model_case c))
{
    struct model_case c = {.workload.datatype = DATATYPE_FLOAT};
    for (size_t number = 0; spell(backend, algorithm, number, &c); number++)
        for (c.workload.collective = 0; c.workload.collective < COLLECTIVE_COUNT;
             c.workload.collective++)
            for (c.settings.detail = DETAIL_TRAIN; c.settings.detail <= DETAIL_PACKET;
                 c.settings.detail++)
                if (algorithm->collectives & 1U << c.workload.collective)
                    visit(c);
}

static void for_each_schedule(void (*visit)(struct model_case c))
{
    for (const struct backend *const *backend = backends; *backend; backend++)
        for (const struct implementation *offer = (*backend)->implementations;
             (*backend)->device && offer->algorithm; offer++)
            for_each_choice(*backend, offer->algorithm, visit);
}

/* Each rank count meets each fabric, while the sizes and three roots take turns. */
static void on_every_fabric(struct model_case c)
{
    size_t turn = 0;
    for (size_t fabric = 0; fabric < LENGTH(fabrics); fabric++)
        for (size_t i = 0; i < LENGTH(rank_counts); i++, turn++) {
            snprintf(c.machine, sizeof c.machine, CRAMPED " %s", fabrics[fabric]);
            c.workload.ranks = rank_counts[i];
            c.workload.root = (int32_t)(turn % 3) * (rank_counts[i] - 1) / 2;
            c.workload.bytes = sizes[turn % LENGTH(sizes)];
            assert_right(c);
        }
}

static void data_is_right_on_every_fabric(void **state)
{
    (void)state;
    for_each_schedule(on_every_fabric);
}

/* The last node is not full, and the root is not the first of its node. */
static void on_shared_nodes(struct model_case c)
{
    for (size_t i = 0; i < LENGTH(rank_counts); i++) {
        snprintf(c.machine, sizeof c.machine, CRAMPED " %s host.ranks_per_node=3",
                 fabrics[i % LENGTH(fabrics)]);
        c.workload.ranks = rank_counts[i];
        c.workload.root = rank_counts[i] / 2;
        c.workload.bytes = sizes[i % LENGTH(sizes)];
        if (!strstr(c.backend, "adaptive"))
            assert_right(c);
    }
}

static void data_is_right_with_several_ranks_a_node(void **state)
{
    (void)state;
    for_each_schedule(on_shared_nodes);
}

/* A star, a multicast or a switch then has as many peers as a step holds, or more. */
static void on_wide_fans(struct model_case c)
{
    static const int32_t wide[] = {SCHEDULE_WIDTH, SCHEDULE_WIDTH + 1, 2 * SCHEDULE_WIDTH + 2};
    snprintf(c.machine, sizeof c.machine, CRAMPED " network.topology=fat-tree network.radix=64");
    c.workload.bytes = 300;
    for (size_t i = 0; i < LENGTH(wide); i++) {
        c.workload.ranks = wide[i];
        c.workload.root = wide[i] / 3;
        assert_right(c);
    }
}

static void data_is_right_in_a_wide_star(void **state)
{
    (void)state;
    for_each_schedule(on_wide_fans);
}

static void with_every_reduction(struct model_case c)
{
    snprintf(c.machine, sizeof c.machine, CRAMPED);
    c.workload.ranks = 5;
    if (c.workload.collective != COLLECTIVE_ALLREDUCE)
        return;
    for (enum datatype type = 0; type < DATATYPE_COUNT; type++)
        for (enum op op = 0; op < (datatypes[type].floating ? OP_BAND : OP_COUNT); op++) {
            c.workload.datatype = type;
            c.workload.op = op;
            c.workload.bytes = INT64_C(211) * datatypes[type].bytes;
            assert_right(c);
        }
}

static void data_is_right_for_every_type_and_op(void **state)
{
    (void)state;
    for_each_schedule(with_every_reduction);
}

/* Whichever card is late may overtake, in the butterfly or folded into it. */
static void adaptive_is_right_whoever_is_late(void **state)
{
    (void)state;
    static const int32_t counts[] = {2, 3, 5, 8, 13, 27, 130};
    for (size_t i = 0; i < LENGTH(counts); i++)
        for (int32_t late = 0; late < counts[i]; late += 1 + counts[i] / 16) {
            struct model_case c =
                case_of(DEVICES, "fpga:adaptive",
                        late % 3 ? COLLECTIVE_ALLREDUCE : COLLECTIVE_BARRIER, counts[i], 100);
            c.settings.skew = (struct skew){SKEW_LATE, 50e3, late};
            for (c.settings.detail = DETAIL_TRAIN; c.settings.detail <= DETAIL_PACKET;
                 c.settings.detail++)
                assert_right(c);
        }
}

static void no_buffer_is_too_small_under_skew_and_noise(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct dice dice = {seed, 0};
        struct model_case c = draw_case(seed % 3 ? &fpga_backend : &switch_backend, seed, 40, 8192);
        set_number(&c, "fpga.buffer", of_any_order(&dice, 8, 256), "");
        set_number(&c, "switch.buffer", of_any_order(&dice, 64, 2048), "");
        set_number(&c, "network.mtu", of_any_order(&dice, 8, 128), "");
        set_number(&c, "fpga.descriptors", between(&dice, 1, 4), "");
        c.settings.detail = (enum model_detail)between(&dice, DETAIL_TRAIN, DETAIL_PACKET);
        c.settings.skew = (struct skew){.kind = SKEW_EXPONENTIAL, .time_ns = 20e3};
        c.settings.noise = (struct noise){10e3, 3e3 * (double)between(&dice, 0, 1)};
        c.settings.iterations = 2;
        assert_right(c);
    }
}

static void what_a_device_lacks_is_unsupported(void **state)
{
    (void)state;
    static const struct {
        const char *machine, *backend, *reason;
    } rows[] = {
        {DEVICES " switch.datatypes=int32+double", "switch", "cannot reduce float"},
        {DEVICES " fpga.datatypes=int64", "fpga", "fpga.datatypes"},
        {DEVICES " switch.ops=min+max", "switch:burst", "switch.ops"},
        {DEVICES " fpga.ops=max", "fpga:tree", "no op sum"},
        {DEVICES " switch.max_size=48", "switch:block", "switch.max_size"},
        {DEVICES " host.ranks_per_node=2", "fpga:adaptive", "one rank a node"},
        {"loggp", "fpga", "no \"fpga\" section"},
        {"spirit", "switch", "no \"switch\" section"},
        {"infiniband-gpu", "peach", "no \"peach\" section"},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        json_t *result =
            result_of(case_of(rows[i].machine, rows[i].backend, COLLECTIVE_ALLREDUCE, 8, 52));
        assert_string_equal(result_text(result, "status"), "unsupported");
        assert_contains(result_text(result, "reason"), rows[i].reason);
        assert_null(json_object_get(result, "time_ns"));
        json_decref(result);
    }
}

static void a_broadcast_needs_no_alu(void **state)
{
    (void)state;
    assert_right(case_of(DEVICES " switch.datatypes=int32 switch.ops=max", "switch",
                         COLLECTIVE_BCAST, 8, 1001));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_is_right_on_every_fabric),
        cmocka_unit_test(data_is_right_with_several_ranks_a_node),
        cmocka_unit_test(data_is_right_in_a_wide_star),
        cmocka_unit_test(data_is_right_for_every_type_and_op),
        cmocka_unit_test(adaptive_is_right_whoever_is_late),
        cmocka_unit_test(no_buffer_is_too_small_under_skew_and_noise),
        cmocka_unit_test(what_a_device_lacks_is_unsupported),
        cmocka_unit_test(a_broadcast_needs_no_alu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
