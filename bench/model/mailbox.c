#include "bench/model/mailbox.h"

#include "common/numbers.h"

/* A bucket chains the oldest letter of each connection, which leads that connection's queue. */
struct letter {
    struct mail mail; /* first, so that it leads back to its letter */
    struct letter *next_connection, *younger, *youngest;
    int64_t connection;
};

struct mailbox mailbox_for(struct pool *pool, int64_t lanes)
{
    const size_t buckets = (size_t)4 << log2_up(lanes);
    return (struct mailbox){
        .buckets = POOL_NEW(pool, struct letter *, buckets),
        .mask = buckets - 1,
        .letters = {.pool = pool, .item_bytes = sizeof(struct letter)},
    };
}

static struct letter **find(const struct mailbox *mailbox, int64_t connection)
{
    /* Neighbouring senders to a lane get neighbouring buckets, which keeps a tree in the cache. */
    const uint64_t key = (uint64_t)connection;
    struct letter **link =
        &mailbox->buckets[((key >> 32) * UINT64_C(0x9e3779b1) + key) & mailbox->mask];
    while (*link && (*link)->connection != connection)
        link = &(*link)->next_connection;
    return link;
}

void mailbox_put(struct mailbox *mailbox, int64_t connection, const struct mail *mail)
{
    struct letter *letter = free_list_take(&mailbox->letters);
    *letter = (struct letter){.connection = connection, .mail = *mail};
    struct letter **oldest = find(mailbox, connection);
    if (*oldest)
        (*oldest)->youngest->younger = letter;
    else
        *oldest = letter;
    (*oldest)->youngest = letter;
}

int32_t mailbox_count(const struct mailbox *mailbox, int64_t connection, int64_t now_ps)
{
    int32_t count = 0;
    for (const struct letter *letter = *find(mailbox, connection);
         letter && letter->mail.ready.ps <= now_ps; letter = letter->younger)
        count++;
    return count;
}

struct mail *mailbox_oldest(const struct mailbox *mailbox, int64_t connection)
{
    struct letter *oldest = *find(mailbox, connection);
    return oldest ? &oldest->mail : NULL;
}

bool mailbox_take(struct mailbox *mailbox, int64_t connection, struct mail *mail)
{
    struct letter **link = find(mailbox, connection);
    struct letter *oldest = *link;
    if (!oldest)
        return false;
    struct letter *heir = oldest->younger;
    if (heir) {
        heir->next_connection = oldest->next_connection;
        heir->youngest = oldest->youngest;
    }
    *link = heir ? heir : oldest->next_connection;
    *mail = oldest->mail;
    free_list_give(&mailbox->letters, oldest);
    return true;
}

struct mail *mailbox_move_on(struct mailbox *mailbox, struct mail *oldest)
{
    struct letter *letter = (struct letter *)oldest, *next = letter->younger;
    if (!next)
        return NULL;
    letter->mail = next->mail;
    letter->younger = next->younger;
    if (letter->youngest == next)
        letter->youngest = letter;
    free_list_give(&mailbox->letters, next);
    return oldest;
}
