#include "bench/fit/regression.h"

#include "common/memory.h"
#include "reports/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define OUTLIER 0.05       /* a larger error counts by its size, and not by its square */
#define LEAST_SCATTER 0.01 /* no time is trusted further */
#define SIGNIFICANCE 4.0   /* a gain of so many times the scatter is two standard errors */
#define INDEPENDENCE 0.05  /* the share of a cost's effect that earlier costs must not explain */
#define PROGRESS 0.9999    /* a round that leaves more of the loss is the last */

enum {
    ROUNDS = 40,
    HALVINGS = 6,
    BLUNTEST = 2, /* doublings of the stray error */
};

/* The normal equations of one step; `matrix` has its lower triangle. */
struct equations {
    double matrix[REGRESSION_MAX_COSTS][REGRESSION_MAX_COSTS];
    double right[REGRESSION_MAX_COSTS];
};

double plane_time(const struct plane *plane, const double *costs, int count)
{
    double time_ns = plane->base_ns;
    for (int i = 0; i < count; i++)
        time_ns += plane->slopes[i] * costs[i];
    return time_ns;
}

/* A time that is not positive, or that could not be modelled, is a very large error. */
static double error_of(const struct regression *regression, size_t row, const double *costs)
{
    const double time_ns = plane_time(&regression->planes[row], costs, regression->count);
    return log(fmax(time_ns / regression->times_ns[row], 1e-6));
}

/* Half the slope of the loss, over the error. */
static double pull_of(const struct regression *regression, double error)
{
    if (regression->stray > 0)
        return 1 / (1 + pow(error / regression->stray, 2));
    return OUTLIER / sqrt(OUTLIER * OUTLIER + error * error);
}

static double loss_of(const struct regression *regression, double error)
{
    if (regression->stray > 0)
        return pow(regression->stray, 2) * log1p(pow(error / regression->stray, 2));
    return 2 * OUTLIER * (sqrt(OUTLIER * OUTLIER + error * error) - OUTLIER);
}

double regression_loss(const struct regression *regression, const double *costs)
{
    double loss = 0;
    for (size_t row = 0; row < regression->rows; row++)
        if (regression->weights[row] > 0)
            loss +=
                regression->weights[row] * loss_of(regression, error_of(regression, row, costs));
    return loss;
}

double regression_margin(const struct regression *regression, const double *costs, double kept)
{
    const double median_to_sigma = 1.48; /* of the sizes of normal errors */
    double *sizes = memory_new(regression->rows + 1, sizeof *sizes);
    size_t count = 0;
    double full = 0; /* rows that count for less say nothing of the others' scatter */
    for (size_t row = 0; row < regression->rows; row++)
        full = fmax(full, fmin(regression->weights[row], 1));
    double sum = 0, squares = 0; /* of the weights: a heavy row's noise weighs as much as it does */
    for (size_t row = 0; row < regression->rows; row++) {
        if (regression->weights[row] >= full)
            sizes[count++] = fabs(error_of(regression, row, costs));
        sum += regression->weights[row];
        squares += regression->weights[row] * regression->weights[row];
    }
    double sigma = count > 0 ? median_to_sigma * statistics_median(sizes, count) : 0;
    free(sizes);
    if (regression->stray > 0) /* larger errors pull less, and so add no doubt */
        sigma = fmin(sigma, regression->stray);
    return SIGNIFICANCE * squares / sum *
           loss_of(regression, fmax(sigma * sqrt(kept), LEAST_SCATTER));
}

static void clear(struct equations *equations, int count)
{
    memset(equations->matrix, 0, (size_t)count * sizeof *equations->matrix);
    memset(equations->right, 0, sizeof equations->right);
}

static void add_row(struct equations *equations, const struct plane *plane, int count,
                    double weight, double misfit_ns)
{
    for (int i = 0; i < count; i++) {
        const double weighted = weight * plane->slopes[i];
        equations->right[i] += weighted * misfit_ns;
        for (int j = 0; weighted != 0 && j <= i; j++)
            equations->matrix[i][j] += weighted * plane->slopes[j];
    }
}

/* The weights give the squared differences the gradient that the loss has. Unlike a step on the
 * logarithms, that comes near the answer at once, even from a thousand times away. */
static void pose(const struct regression *regression, const double *costs,
                 struct equations *equations)
{
    clear(equations, regression->count);
    for (size_t row = 0; row < regression->rows; row++) {
        const double time_ns = regression->times_ns[row], error = error_of(regression, row, costs);
        const double excess = expm1(error), secant = error == 0 ? 1 : error / excess;
        const double weight =
            regression->weights[row] * pull_of(regression, error) * secant / (1 + excess);
        add_row(equations, &regression->planes[row], regression->count,
                weight / (time_ns * time_ns), -excess * time_ns);
    }
}

/* Cholesky's factor, over those of the `candidates` that earlier ones do not explain. Returns
 * them; the columns of the others are 0. */
static cost_set factorise(const struct equations *equations, int count, cost_set candidates,
                          double factor[][REGRESSION_MAX_COSTS])
{
    cost_set chosen = 0;
    for (int i = 0; i < count; i++)
        for (int j = 0; j <= i; j++) {
            double rest = equations->matrix[i][j];
            for (int k = 0; k < j; k++)
                rest -= factor[i][k] * factor[j][k];
            if (j == i && candidates & COST(i) &&
                rest > INDEPENDENCE * INDEPENDENCE * equations->matrix[i][i])
                chosen |= COST(i);
            factor[i][j] = !(chosen & COST(j)) ? 0 : j == i ? sqrt(rest) : rest / factor[j][j];
        }
    return chosen;
}

cost_set regression_dependent(const struct regression *regression)
{
    struct equations equations;
    double factor[REGRESSION_MAX_COSTS][REGRESSION_MAX_COSTS];
    clear(&equations, regression->count);
    for (size_t row = 0; row < regression->rows; row++)
        add_row(&equations, &regression->planes[row], regression->count,
                regression->weights[row] / pow(regression->times_ns[row], 2), 0);
    cost_set bearing = 0;
    for (int i = 0; i < regression->count; i++)
        bearing |= equations.matrix[i][i] > 0 ? COST(i) : 0;
    bearing &= ~regression->held;
    return bearing & ~factorise(&equations, regression->count, bearing, factor);
}

/* Completes a `step` that is given for the costs other than the `candidates`. Returns those that
 * it has solved for. */
static cost_set solve(const struct equations *equations, int count, cost_set candidates,
                      double *step)
{
    double factor[REGRESSION_MAX_COSTS][REGRESSION_MAX_COSTS], part[REGRESSION_MAX_COSTS] = {0};
    const cost_set chosen = factorise(equations, count, candidates, factor);
    for (int i = 0; i < count; i++)
        step[i] = candidates & COST(i) ? 0 : step[i];
    for (int i = 0; i < count; i++) {
        double rest = equations->right[i];
        for (int j = 0; j < count; j++)
            rest -= step[j] * (j < i ? equations->matrix[i][j] : equations->matrix[j][i]);
        for (int j = 0; j < i; j++)
            rest -= factor[i][j] * part[j];
        part[i] = chosen & COST(i) ? rest / factor[i][i] : 0;
    }
    for (int i = count; i-- > 0;) {
        if (!(chosen & COST(i)))
            continue;
        step[i] = part[i] / factor[i][i];
        for (int j = 0; j < i; j++)
            part[j] -= factor[i][j] * step[i];
    }
    return chosen;
}

static double within_bounds(const struct regression *regression, int cost, double value)
{
    const double most = regression->most[cost] > 0 ? regression->most[cost] : INFINITY;
    return fmin(fmax(value, regression->least[cost]), most);
}

/* A cost that would pass a bound is pinned there, the last first, and the rest solved again.
 * Returns the costs that are solved for or pinned. */
static cost_set choose_step(const struct regression *regression, const double *costs, double *step)
{
    struct equations equations;
    pose(regression, costs, &equations);
    for (cost_set pinned = 0;;) {
        const cost_set chosen =
            solve(&equations, regression->count, ~(regression->held | pinned), step);
        int last = -1;
        for (int i = 0; i < regression->count; i++)
            if (chosen & COST(i) &&
                within_bounds(regression, i, costs[i] + step[i]) != costs[i] + step[i])
                last = i;
        if (last < 0)
            return chosen | pinned;
        pinned |= COST(last);
        step[last] = within_bounds(regression, last, costs[last] + step[last]) - costs[last];
    }
}

/* Takes as much of a step as lowers the loss. */
static void improve(const struct regression *regression, struct solution *solution)
{
    double step[REGRESSION_MAX_COSTS] = {0};
    solution->fitted = choose_step(regression, solution->costs, step);
    for (int halving = 0; halving <= HALVINGS; halving++) {
        struct solution next = *solution;
        for (int i = 0; i < regression->count; i++)
            next.costs[i] = fmax(next.costs[i] + ldexp(step[i], -halving), 0);
        next.loss = regression_loss(regression, next.costs);
        if (next.loss <= solution->loss) {
            *solution = next;
            return;
        }
    }
}

struct solution regression_solve(const struct regression *regression, const double *costs)
{
    struct solution solution = {.loss = regression_loss(regression, costs)};
    memcpy(solution.costs, costs, (size_t)regression->count * sizeof *costs);
    double before = INFINITY;
    for (int round = 0; round < ROUNDS && solution.loss < PROGRESS * before; round++) {
        before = solution.loss;
        improve(regression, &solution);
    }
    return solution;
}

static struct solution solve_holding(struct regression regression, struct solution from, int cost,
                                     double value)
{
    regression.held |= COST(cost);
    from.costs[cost] = value;
    return regression_solve(&regression, from.costs);
}

/* Cauchy's loss has several minima. Besides the nearest, this tries the one that is reached by way
 * of blunter losses, which have fewer. */
static struct solution solve_widely(const struct regression *regression, const double *costs)
{
    const struct solution nearest = regression_solve(regression, costs);
    if (regression->stray == 0)
        return nearest;
    struct regression blunt = *regression;
    struct solution other = nearest;
    for (int doublings = BLUNTEST; doublings >= 0; doublings--) {
        blunt.stray = ldexp(regression->stray, doublings);
        other = regression_solve(&blunt, other.costs);
    }
    return other.loss < nearest.loss ? other : nearest;
}

/* A cost is determined if the times object to its assumed value, or else to half of that. */
struct solution regression_select(const struct regression *regression, const double *costs,
                                  const double *assumed)
{
    struct regression narrowed = *regression;
    struct solution best = solve_widely(regression, costs);
    const double margin = regression_margin(regression, best.costs, 1);
    cost_set fitted = 0;
    for (int i = regression->count - 1; i >= 0; i--) {
        if (narrowed.held & COST(i))
            continue;
        const struct solution plain = solve_holding(narrowed, best, i, assumed[i]);
        if (plain.loss > best.loss + margin ||
            (assumed[i] > 0 &&
             solve_holding(narrowed, best, i, assumed[i] / 2).loss > best.loss + margin)) {
            fitted |= COST(i);
        } else {
            narrowed.held |= COST(i);
            best = plain;
        }
    }
    best.fitted = fitted;
    return best;
}
