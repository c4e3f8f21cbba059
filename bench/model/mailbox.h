/* What has come for a lane before it was wanted. Mail is kept by connection, in order of arrival,
 * so that matching takes constant time however much is waiting. */
#ifndef BENCH_MODEL_MAILBOX_H
#define BENCH_MODEL_MAILBOX_H

#include "bench/model/trace.h"
#include "common/free_list.h"

/* A piece that has arrived, or a token that lets one be sent. */
struct mail {
    struct moment ready;
    double pace_ps; /* between the pieces that trail it */
    union {
        void *parcel; /* its data, when the engine carries that */
        struct {
            int32_t credits, spent; /* see credit.c */
        };
    };
};

struct mailbox {
    struct letter **buckets;
    uint64_t mask;
    struct free_list letters;
};

struct mailbox mailbox_for(struct pool *pool, int64_t lanes);

void mailbox_put(struct mailbox *mailbox, int64_t connection, const struct mail *mail);

/* How much of the connection's mail is ready by `now_ps`. */
int32_t mailbox_count(const struct mailbox *mailbox, int64_t connection, int64_t now_ps);

/* The oldest, which stays where it is; NULL if there is none. */
struct mail *mailbox_oldest(const struct mailbox *mailbox, int64_t connection);

/* Drops a connection's `oldest` if there is a next, and returns that; else NULL. */
struct mail *mailbox_move_on(struct mailbox *mailbox, struct mail *oldest);

/* Takes the oldest, ready or not. */
bool mailbox_take(struct mailbox *mailbox, int64_t connection, struct mail *mail);

#endif
