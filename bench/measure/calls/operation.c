#include "bench/measure/calls/operation.h"

#include "common/numbers.h"
#include "common/text.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The standard has no 16-bit floating types, so these are the libraries' own names. */
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
#ifndef MPIX_C_FLOAT16
#define MPIX_C_FLOAT16 MPI_DATATYPE_NULL
#endif
#ifndef MPIX_BFLOAT16
#define MPIX_BFLOAT16 MPI_DATATYPE_NULL
#endif

#define HANDLE(identifier, name, kind, type, digits, mpi) [DATATYPE_##identifier] = (mpi),

/* MPICH 4.0 names float16, but aborts when it is to reduce one. */
static bool is_mpich_before_5(void)
{
    static const char opening[] = "MPICH Version:";
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    MPI_Get_library_version(version, &length);
    return text_starts(version, opening) && strtol(version + strlen(opening), NULL, 10) < 5;
}

/* An error of a call that has no communicator goes to one of these, by the version of MPI. */
static int reduce_or_fail(const void *in, void *out, int count, const struct operation *operation)
{
    MPI_Comm comms[] = {MPI_COMM_WORLD, MPI_COMM_SELF};
    MPI_Errhandler handlers[LENGTH(comms)];
    for (size_t i = 0; i < LENGTH(comms); i++) {
        MPI_Comm_get_errhandler(comms[i], &handlers[i]);
        MPI_Comm_set_errhandler(comms[i], MPI_ERRORS_RETURN);
    }
    const int code = MPI_Reduce_local(in, out, count, operation->type, operation->op);
    for (size_t i = 0; i < LENGTH(comms); i++) {
        MPI_Comm_set_errhandler(comms[i], handlers[i]);
        MPI_Errhandler_free(&handlers[i]);
    }
    return code;
}

/* A library may have a type of its own but not every op for it, and need not say so: MPICH 5 sums
 * bfloat16, and under any other op reports success and does nothing. */
static int try_own_type(const struct workload *workload, const struct operation *operation,
                        struct error *error)
{
    const struct datatype_traits *type = &datatypes[workload->datatype];
    if (operation->type == MPI_DATATYPE_NULL || is_mpich_before_5())
        return error_unsupported(error, "the MPI library cannot reduce %s", type->name);
    uint16_t in[2], out[2], right[2];
    for (int i = 0; i < 2; i++) {
        type->store(&in[i], -2 - i);
        type->store(&out[i], -3 + i);
    }
    type->kernels[workload->op](right, in, out, 2);
    if (reduce_or_fail(in, out, 2, operation) != MPI_SUCCESS || memcmp(out, right, sizeof out) != 0)
        return error_unsupported(error, "the MPI library has no %s of %s", op_names[workload->op],
                                 type->name);
    return 0;
}

int operation_of(const struct workload *workload, struct operation *operation, struct error *error)
{
    MPI_Datatype types[DATATYPE_COUNT] = {DATATYPES(HANDLE)};
    MPI_Op ops[OP_COUNT] = {
        [OP_SUM] = MPI_SUM,   [OP_PROD] = MPI_PROD, [OP_MIN] = MPI_MIN,  [OP_MAX] = MPI_MAX,
        [OP_BAND] = MPI_BAND, [OP_BOR] = MPI_BOR,   [OP_BXOR] = MPI_BXOR};
    const bool reduces = collectives[workload->collective].reduces;
    const int64_t count = workload->bytes / workload_element_bytes(workload);
    if (count > INT_MAX)
        return error_unsupported(error, "%" PRId64 " elements are more than an MPI count holds, %d",
                                 count, INT_MAX);
    *operation = (struct operation){.count = (int)count,
                                    .type = reduces ? types[workload->datatype] : MPI_BYTE,
                                    .op = reduces ? ops[workload->op] : MPI_OP_NULL};
    const struct datatype_traits *type = &datatypes[workload->datatype];
    const bool standard = !reduces || !type->floating || type->bytes >= (int32_t)sizeof(float);
    return standard ? 0 : try_own_type(workload, operation, error);
}
