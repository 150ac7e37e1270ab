/* The ptoc runtime: loads a module (.ptom) and launches its kernels on DLPack tensors.
 *
 * Errors.    A function that can fail returns a ptoc_status, which is NULL on success. Otherwise it describes
 *            the error, and the caller must release it. No function exits, aborts or throws.
 * Ownership. A module is created and released by the caller. Its kernels, parameters and strings belong to it
 *            and live as long as it does. The runtime keeps no pointer to anything that the caller passes,
 *            except that work on a stream uses the NPU memory of its tensors and workspace until it has run.
 * Threads.   Every function may be called from several threads at once, also on the same kernel, except that
 *            a module must not be released while it is in use.
 * Growth.    A struct that the caller allocates begins with `struct_size`, which the caller sets to its
 *            sizeof. Later releases only append fields, and a field that is 0 has its default.
 */
#ifndef PTOCRT_H
#define PTOCRT_H

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#define PTOC_API __attribute__((visibility("default")))

/* The largest rank of a tensor. */
#define PTOC_MAX_RANK 6
/* The DLPack type code of `bool`, with 8 bits. DLPack calls it kDLBool from version 0.8 on. */
#define PTOC_DL_BOOL 6
/* The type code of `hif8`, with 8 bits. DLPack has none. */
#define PTOC_DL_HIFLOAT8 200

#ifdef __cplusplus
extern "C" {
#endif

/* Such as "0.1.0". */
PTOC_API const char *ptoc_version(void);

/* Errors. The strings live as long as the status, and are empty for success. */

typedef const struct ptoc_error *ptoc_status;

/* Such as "F70002". Codes and names are stable. */
PTOC_API const char *ptoc_status_code(ptoc_status status);
/* Such as "BAD_ARGUMENT". */
PTOC_API const char *ptoc_status_name(ptoc_status status);
/* The whole diagnostic, with its place in the source and its notes. It ends in a line break. */
PTOC_API const char *ptoc_status_message(ptoc_status status);
PTOC_API void ptoc_status_release(ptoc_status status);

/* Modules. A module for the host holds native code: load only what you would run. */

typedef struct ptoc_module ptoc_module;
typedef struct ptoc_kernel ptoc_kernel;

PTOC_API ptoc_status ptoc_module_load_file(const char *path, ptoc_module **out_module);
PTOC_API ptoc_status ptoc_module_load_memory(const void *bytes, size_t size, ptoc_module **out_module);
/* Accepts NULL. Waits for the module's work on streams. A graph that has captured some must not run again. */
PTOC_API void ptoc_module_release(ptoc_module *module);
/* Takes the layouts (see `--layout`) of another module that was compiled from the same program. */
PTOC_API ptoc_status ptoc_module_add_layouts(ptoc_module *module, const void *bytes, size_t size);
/* Waits for the launches that were put on streams, and gives the first failure that is not yet reported. That
 * includes one in the last replay of a graph; the caller waits for replays before it calls this. */
PTOC_API ptoc_status ptoc_module_wait(ptoc_module *module);

/* Such as "a2a3" or "host". */
PTOC_API const char *ptoc_module_target(const ptoc_module *module);
PTOC_API size_t ptoc_module_kernel_count(const ptoc_module *module);
/* NULL if there is no such kernel. */
PTOC_API const ptoc_kernel *ptoc_module_kernel(const ptoc_module *module, size_t index);
PTOC_API ptoc_status ptoc_module_find_kernel(const ptoc_module *module, const char *name,
                                             const ptoc_kernel **out_kernel);

/* Signatures */

typedef enum ptoc_parameter_kind {
  PTOC_PARAMETER_IN = 0,
  PTOC_PARAMETER_OUT = 1,
  PTOC_PARAMETER_INOUT = 2,
  PTOC_PARAMETER_INT = 3,
  PTOC_PARAMETER_FLOAT = 4
} ptoc_parameter_kind;

typedef struct ptoc_parameter {
  const char *name;
  ptoc_parameter_kind kind;
  DLDataType dtype;              /* Of a scalar too. */
  int32_t rank;                  /* 0 for a scalar. */
  const int64_t *shape;          /* -1 where a dimension is dynamic. */
  const char *const *dimensions; /* As text, such as "2*N". */
  int32_t is_optional;           /* A launch may leave it out, or give it as a NULL tensor. */
} ptoc_parameter;

PTOC_API const char *ptoc_kernel_name(const ptoc_kernel *kernel);
/* Such as "add(x: f32[N], out y: f32[N])". */
PTOC_API const char *ptoc_kernel_signature(const ptoc_kernel *kernel);
PTOC_API size_t ptoc_kernel_parameter_count(const ptoc_kernel *kernel);
/* NULL if there is no such parameter. */
PTOC_API const ptoc_parameter *ptoc_kernel_parameter(const ptoc_kernel *kernel, size_t index);
/* The dynamic sizes. */
PTOC_API size_t ptoc_kernel_size_count(const ptoc_kernel *kernel);
/* NULL if there is no such size. */
PTOC_API const char *ptoc_kernel_size_name(const ptoc_kernel *kernel, size_t index);

/* Ranks. Every rank makes a communicator, and passes it as an argument of each kernel that has collectives.
 * It serves one launch at a time. An error on one rank is that of all, and they may launch again; but after
 * RANK_LOST it is of no more use, and the engine may still touch the launch's memory. A rank waits for
 * another for `timeout_seconds`, or 600 if that is 0. */

typedef struct ptoc_communicator ptoc_communicator;

typedef struct ptoc_piece {
  void *data; /* In CPU memory. */
  size_t bytes;
} ptoc_piece;

/* A caller's own way of moving bytes. All ranks start the same transfers in the same order, and several may
 * be on their way at once. */
typedef struct ptoc_engine {
  size_t struct_size;
  int32_t rank, world_size;
  void *context; /* Passed to each function. */
  /* Begins to send `sends[r]` to each rank r, and to receive `receives[r]` from it. Both ends know the length
   * of a piece, and skip an empty one, as a rank's own always is. It returns the engine's handle for the
   * transfer, and leaves any failure for `wait` to report. */
  void *(*start)(void *context, const ptoc_piece *sends, const ptoc_piece *receives);
  /* Waits until the transfer is complete, or for about `seconds`. It sets `pending[r]`, which starts as 0, if
   * rank r has not finished or is to blame. It returns NULL, or the reason for a failure, which is copied at
   * once. */
  const char *(*wait)(void *context, void *transfer, double seconds, uint8_t *pending);
  /* Comes once for each transfer, also for one that is not complete. */
  void (*release)(void *context, void *transfer);
} ptoc_engine;

/* Copies `engine`. Its context must outlive the communicator. */
PTOC_API ptoc_status ptoc_communicator_create(const ptoc_engine *engine, double timeout_seconds,
                                              ptoc_communicator **out_communicator);
/* Loads Open MPI. `mpi_comm` is an MPI_Comm, whose ranks all call this, or NULL for MPI_COMM_WORLD. If MPI
 * has not been started, this starts it, and releasing the communicator finalises it. */
PTOC_API ptoc_status ptoc_communicator_open_mpi(void *mpi_comm, double timeout_seconds,
                                                ptoc_communicator **out_communicator);
/* Loads HCCL, which then moves what is on an NPU, on the launch's stream. `hccl_comm` is an HcclComm with the
 * same ranks that stays the caller's, or NULL to have the first launch make one. All ranks call this, or
 * none. */
PTOC_API ptoc_status ptoc_communicator_use_hccl(ptoc_communicator *communicator, void *hccl_comm);
PTOC_API int32_t ptoc_communicator_rank(const ptoc_communicator *communicator);
PTOC_API int32_t ptoc_communicator_world_size(const ptoc_communicator *communicator);
/* Accepts NULL. Its launches on streams must have run. */
PTOC_API void ptoc_communicator_release(ptoc_communicator *communicator);

/* Constants. A constant is a tensor, such as a layer's weights, whose elements the caller promises not to
 * change or free until it releases the constant. On the host target, a product of few rows may leave a
 * packed copy, which later launches read; see docs/host.md. No bit of a result changes. Any launches may
 * share one. */

typedef struct ptoc_constant ptoc_constant;

/* Copies the description of the tensor, but not its elements. */
PTOC_API ptoc_status ptoc_constant_create(const DLTensor *tensor, ptoc_constant **out_constant);
/* The size of its packed copies so far: at most three times the tensor's. */
PTOC_API int64_t ptoc_constant_packed_bytes(const ptoc_constant *constant);
/* Accepts NULL. No launch may be using it. */
PTOC_API void ptoc_constant_release(ptoc_constant *constant);

/* Launching */

typedef enum ptoc_argument_kind {
  PTOC_ARGUMENT_TENSOR = 0,
  PTOC_ARGUMENT_INT = 1, /* Also for a dynamic size, or a float parameter. */
  PTOC_ARGUMENT_FLOAT = 2,
  PTOC_ARGUMENT_COMMUNICATOR = 3, /* It has no name. Without one, the kernel runs as the only rank. */
  PTOC_ARGUMENT_CONSTANT = 4      /* For a tensor that the kernel only reads. */
} ptoc_argument_kind;

/* Arguments are matched by name, in any order. A tensor is aligned to its element size, and one of rank 0
 * serves for the shape [1]. It lies in CPU memory or, for a module that was built with --device=npu, on an
 * NPU: kDLExtDev, with ACL's number for the device. The launch then runs on that NPU.
 *
 * A tensor is dense and row-major, and an output shares no memory with another argument, unless the module
 * has a layout for that. */
typedef struct ptoc_argument {
  const char *name;
  int32_t kind; /* A ptoc_argument_kind. */
  union {
    const DLTensor *tensor;
    int64_t integer;
    double real; /* Rounded to 32 bits. */
    ptoc_communicator *communicator;
    ptoc_constant *constant;
  } value;
} ptoc_argument;

static inline ptoc_argument ptoc_tensor_argument(const char *name, const DLTensor *tensor) {
  ptoc_argument argument = {name, PTOC_ARGUMENT_TENSOR, {tensor}};
  return argument;
}

static inline ptoc_argument ptoc_constant_argument(const char *name, ptoc_constant *constant) {
  ptoc_argument argument = {name, PTOC_ARGUMENT_CONSTANT, {NULL}};
  argument.value.constant = constant;
  return argument;
}

static inline ptoc_argument ptoc_int_argument(const char *name, int64_t integer) {
  ptoc_argument argument = {name, PTOC_ARGUMENT_INT, {NULL}};
  argument.value.integer = integer;
  return argument;
}

static inline ptoc_argument ptoc_float_argument(const char *name, double real) {
  ptoc_argument argument = {name, PTOC_ARGUMENT_FLOAT, {NULL}};
  argument.value.real = real;
  return argument;
}

static inline ptoc_argument ptoc_communicator_argument(ptoc_communicator *communicator) {
  ptoc_argument argument = {NULL, PTOC_ARGUMENT_COMMUNICATOR, {NULL}};
  argument.value.communicator = communicator;
  return argument;
}

/* Receives what a kernel prints, in program order and on the thread that launched it. `text` is whole lines
 * of UTF-8: `size` bytes and then a 0, which last until the function returns. */
typedef void (*ptoc_print_function)(void *context, const char *text, size_t size);

/* Is called about ten times a second during a long launch, on the thread that launched it. Unless it returns
 * 0, the launch soon ends with an error. The vendor's devices finish their batch first. */
typedef int (*ptoc_stop_function)(void *context);

/* None of these changes a bit of a result. */
typedef struct ptoc_launch_options {
  size_t struct_size;
  int32_t stitch_max;             /* From 1 to 1024; by default, what the module was compiled with. */
  int32_t threads;                /* By default, one for each core. */
  int64_t max_workspace_bytes;    /* A hard limit on the memory of temporaries. */
  uint64_t seed;                  /* The simulator's order of pipes and tasks. */
  uint64_t flags;                 /* PTOC_LAUNCH_ bits. */
  ptoc_print_function print;      /* By default, the text goes to standard output. */
  void *print_context;            /* Passed to `print`. */
  ptoc_stop_function should_stop; /* By default, a launch runs to its end. */
  void *stop_context;             /* Passed to `should_stop`. */
  /* An aclrtStream of the NPU that the tensors are on. The launch is put on it, and not waited for. A check
   * that fails on the device is then the error of a later launch, which does not run, or of ptoc_module_wait.
   * Without a tensor on an NPU it is ignored. */
  void *stream;
  /* Memory for the temporaries, where the kernel runs: a dense tensor of rank 1 and any type, of the size
   * that ptoc_kernel_workspace_bytes gives. By default, the module's own. */
  const DLTensor *workspace;
  ptoc_print_function profile; /* Receives the report of --profile. */
  void *profile_context;       /* Passed to `profile`. */
  const char *trace_path;      /* Where to write the timeline of --trace. */
} ptoc_launch_options;

/* The simulator does not report hazards. */
#define PTOC_LAUNCH_NO_CHECK 1u
/* The kernel's `print` statements do nothing, and cost nothing. */
#define PTOC_LAUNCH_NO_PRINT 2u
/* Only the modelled time is wanted: no tensor is written. One may be left out or have NULL data, unless it is
 * an input of integers that the time depends on. */
#define PTOC_LAUNCH_ESTIMATE 4u

typedef struct ptoc_launch_stats {
  size_t struct_size;
  int64_t tasks;
  int64_t calls;
  int64_t waves;
  int64_t batches;
  int64_t workspace_bytes; /* The peak. */
  int64_t blocks;
  int64_t cycles;      /* Modelled by the simulator; 0 elsewhere. */
  double microseconds; /* Likewise. */
} ptoc_launch_stats;

/* The shape that the tensor `parameter` must have, given some of the arguments; use it to allocate outputs.
 * Only the types and shapes of the tensors are read. `out_shape` has room for the parameter's rank. */
PTOC_API ptoc_status ptoc_kernel_infer_shape(const ptoc_kernel *kernel, const ptoc_argument *arguments,
                                             size_t argument_count, const char *parameter,
                                             int64_t *out_shape);

/* The size of a workspace with which the launch runs as it does in the module's own. A smaller one ends
 * batches sooner, or is refused. Nothing is run, and tensors may be left out as for ptoc_kernel_infer_shape.
 * It is an error if the host would have to read an element that is not in an input in CPU memory. */
PTOC_API ptoc_status ptoc_kernel_workspace_bytes(const ptoc_kernel *kernel, const ptoc_argument *arguments,
                                                 size_t argument_count, const ptoc_launch_options *options,
                                                 int64_t *out_bytes);

/* Runs the kernel to its end, or puts it on a stream. `options` and `out_stats` may be NULL. Elements of an
 * output that the kernel does not write keep their contents. After a run-time error, outputs may be partly
 * written. */
PTOC_API ptoc_status ptoc_kernel_launch(const ptoc_kernel *kernel, const ptoc_argument *arguments,
                                        size_t argument_count, const ptoc_launch_options *options,
                                        ptoc_launch_stats *out_stats);

#ifdef __cplusplus
}
#endif

#endif
