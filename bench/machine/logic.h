/* The cycles that the collective engine of bench/rtl/design/ takes, as read off its Verilog. Cards
 * and switch units are modelled with them at every detail, and t/455-rtl.c holds them to it. */
#ifndef BENCH_MACHINE_LOGIC_H
#define BENCH_MACHINE_LOGIC_H

enum {
    LOGIC_ARRIVAL_CYCLES = 1, /* from a packet's first word, or a credit, until it can be used */
    LOGIC_ALU_CYCLES = 3,
    LOGIC_LOOP_CYCLES = LOGIC_ALU_CYCLES + 2, /* read, ALU, write: the least for any data */
    LOGIC_ISSUE_CYCLES = 1,                   /* for which a send keeps its lane */
    LOGIC_OUTPUT_CYCLES = 2, /* after the transmitter's last, until the port has the whole packet */
    LOGIC_CREDIT_CYCLES = 1, /* after the receiver's last, until the credit leaves */
};

#endif
