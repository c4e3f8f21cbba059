/* Butterflies: in round r, the places that differ only in digit r exchange data.
 *
 * There are places for as many members as the size's first digit counts, which in radix 2 is a
 * power of two. So the first members pair up until the rest fit. The odd member of a pair hands its
 * data to the even one, sits out, and is given the result. */
#ifndef BENCH_SCHEDULE_BUTTERFLY_H
#define BENCH_SCHEDULE_BUTTERFLY_H

#include "bench/schedule/phase.h"

/* One member's view of a butterfly. */
struct butterfly {
    int32_t member, place; /* which is -1 if it sits out */
    int32_t radix, rounds;
    int32_t places, pairs;
    bool swings; /* in radix 2: partners are at distances 1, -1, 3, -5, ... and not 1, 2, 4, 8 */
};

static inline struct butterfly butterfly_of(struct seat seat, int32_t radix)
{
    const int32_t whole_rounds = radix_digits(radix, radix_shift(radix, seat.size, 1));
    const int32_t first_digit = radix_shift(radix, seat.size, whole_rounds);
    const int32_t places = first_digit * (int32_t)radix_power(radix, whole_rounds);
    const int32_t pairs = seat.size - places;
    const int32_t paired_place = seat.member & 1 ? -1 : seat.member / 2;
    return (struct butterfly){
        .member = seat.member,
        .place = seat.member < 2 * pairs ? paired_place : seat.member - pairs,
        .radix = radix,
        .rounds = whole_rounds + (first_digit > 1),
        .places = places,
        .pairs = pairs,
    };
}

/* The member at `place`. The place after the last gives the number of members. */
static inline int32_t fold_member(struct butterfly butterfly, int32_t place)
{
    return place + (int32_t)smaller(place, butterfly.pairs);
}

enum fold {
    FOLD_COMBINE, /* before the butterfly: the even member reduces in the odd one's data, */
    FOLD_COLLECT, /* or stores it */
    FOLD_RETURN,  /* after it: the odd member is given the result */
};

/* Hands `span` over within a pair. */
static inline bool phase_fold(struct butterfly butterfly, struct span span, enum fold fold,
                              int32_t *index, struct step *step)
{
    if (!phase_holds(butterfly.member < 2 * butterfly.pairs, index))
        return false;
    if ((butterfly.member & 1) == (fold != FOLD_RETURN))
        step_send(step, butterfly.member ^ 1, span);
    else
        step_receive(step, butterfly.member ^ 1, span, fold == FOLD_COMBINE);
    return true;
}

/* (1 - (-2)^(round + 1)) / 3: 1, -1, 3, -5, 11, ... */
static inline int32_t swing_distance(int32_t round)
{
    int32_t power = -2;
    while (round-- > 0)
        power *= -2;
    return (1 - power) / 3;
}

/* How many places meet in `round`. */
static inline int32_t butterfly_width(struct butterfly butterfly, int32_t round)
{
    return (int32_t)smaller(butterfly.radix, radix_shift(butterfly.radix, butterfly.places, round));
}

/* The place whose digit in `round` is `ahead` of the member's, which is less than the width. If it
 * swings, even places go one way and odd ones the other. */
static inline int32_t butterfly_partner(struct butterfly butterfly, int32_t round, int32_t ahead)
{
    const int32_t place = butterfly.place, radix = butterfly.radix;
    if (butterfly.swings)
        return (place + (place & 1 ? -1 : 1) * swing_distance(round)) & (butterfly.places - 1);
    if (radix == 2)
        return place ^ 1 << round;
    const int32_t digit = radix_shift(radix, place, round) % radix;
    const int32_t other = wrap(digit + ahead, butterfly_width(butterfly, round));
    return place + (other - digit) * (int32_t)radix_power(radix, round);
}

/* An allreduce of `span` by recursive doubling. */
static inline bool phase_doubling(struct butterfly butterfly, struct span span, int32_t *index,
                                  struct step *step)
{
    if (phase_fold(butterfly, span, FOLD_COMBINE, index, step))
        return true;
    if (!phase_holds(butterfly.place < 0 ? 0 : butterfly.rounds, index))
        return phase_fold(butterfly, span, FOLD_RETURN, index, step);
    const int32_t width = butterfly_width(butterfly, *index);
    for (int32_t ahead = 1; ahead < width; ahead++) {
        step_send(step, fold_member(butterfly, butterfly_partner(butterfly, *index, ahead)), span);
        step_receive(step,
                     fold_member(butterfly, butterfly_partner(butterfly, *index, width - ahead)),
                     span, true);
    }
    return true;
}

#endif
