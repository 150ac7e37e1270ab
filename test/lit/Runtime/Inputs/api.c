/* Uses the C API as a program would, on the module of kernels.pto. Prints what it learns and each refusal. */
#include "ptocrt.h"

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { Rows = 300, Columns = 8, Elements = Rows * Columns, Threads = 4 };

static void report(ptoc_status status) {
  printf("[%s %s] %s", ptoc_status_code(status), ptoc_status_name(status), ptoc_status_message(status));
  assert(status);
  ptoc_status_release(status);
}

static void must(ptoc_status status) {
  if (!status)
    return;
  report(status);
  exit(1);
}

typedef struct Axpy {
  float x[Elements], total[Elements], y[Elements + 1];
  int64_t shape[2];
  DLTensor tensors[3];
  ptoc_argument arguments[4];
} Axpy;

static DLTensor matrix(float *data, int64_t *shape) {
  return (DLTensor){
      .data = data, .device = {kDLCPU, 0}, .ndim = 2, .dtype = {kDLFloat, 32, 1}, .shape = shape};
}

static void prepare(Axpy *a) {
  *a = (Axpy){.shape = {Rows, Columns},
              .tensors = {matrix(a->x, a->shape), matrix(a->total, a->shape), matrix(a->y, a->shape)},
              .arguments = {ptoc_float_argument("scale", 0.5), ptoc_tensor_argument("x", &a->tensors[0]),
                            ptoc_tensor_argument("total", &a->tensors[1]),
                            ptoc_tensor_argument("y", &a->tensors[2])}};
  a->tensors[2].byte_offset = sizeof(float);
  for (int i = 0; i < Elements; ++i)
    a->x[i] = (float)i;
}

static void *launchThrice(void *kernel) {
  Axpy a;
  prepare(&a);
  for (int run = 0; run < 3; ++run)
    must(ptoc_kernel_launch(kernel, a.arguments, 4, NULL, NULL));
  for (int i = 0; i < Elements; ++i)
    assert(a.y[i + 1] == 0.5F * a.x[i] && a.total[i] == 3 * a.x[i]);
  return NULL;
}

static void listKernels(const ptoc_module *module) {
  for (size_t k = 0; k < ptoc_module_kernel_count(module); ++k) {
    const ptoc_kernel *kernel = ptoc_module_kernel(module, k);
    const ptoc_parameter *last = ptoc_kernel_parameter(kernel, ptoc_kernel_parameter_count(kernel) - 1);
    assert(last->kind == PTOC_PARAMETER_OUT && last->rank == 2 && last->shape[0] == -1 &&
           last->shape[1] == 8);
    printf("%s with size %s and %s rows\n", ptoc_kernel_signature(kernel), ptoc_kernel_size_name(kernel, 0),
           last->dimensions[0]);
  }
}

static void launchOnThreads(const ptoc_kernel *axpy) {
  pthread_t threads[Threads];
  for (int i = 0; i < Threads; ++i)
    assert(pthread_create(&threads[i], NULL, launchThrice, (void *)axpy) == 0);
  for (int i = 0; i < Threads; ++i)
    pthread_join(threads[i], NULL);
}

static void useStructsOfOtherReleases(const ptoc_kernel *axpy) {
  Axpy a;
  prepare(&a);
  struct {
    ptoc_launch_options known;
    int64_t added;
  } newer = {.known = {.struct_size = sizeof newer, .stitch_max = 1}};
  ptoc_launch_stats older = {.struct_size = offsetof(ptoc_launch_stats, batches), .batches = -1};
  must(ptoc_kernel_launch(axpy, a.arguments, 4, &newer.known, &older));
  assert(older.tasks > 0 && older.batches == -1);
  newer.added = 1;
  report(ptoc_kernel_launch(axpy, a.arguments, 4, &newer.known, NULL));
}

static void passWrongTensors(const ptoc_kernel *axpy) {
  int64_t shorter[] = {Rows - 1, Columns}, transposed[] = {1, Rows};
  for (int fault = 0; fault < 9; ++fault) {
    Axpy a;
    prepare(&a);
    DLTensor *y = &a.tensors[2];
    switch (fault) {
    case 0: y->dtype.bits = 64; break;
    case 1: y->shape = shorter; break;
    case 2: y->strides = transposed; break;
    case 3: y->byte_offset = 2; break;
    case 4: y->device.device_type = kDLCUDA; break;
    case 5: *y = a.tensors[0]; break;
    case 6: y->data = NULL; break;
    case 7: a.arguments[3] = ptoc_int_argument("y", 1); break;
    default: a.arguments[3] = ptoc_int_argument("N", Rows);
    }
    report(ptoc_kernel_launch(axpy, a.arguments, 4, NULL, NULL));
  }
}

static void inferThenLaunch(const ptoc_kernel *pick) {
  float table[4 * Columns] = {[2 * Columns] = 7}, y[6 * Columns] = {0};
  int64_t tableShape[] = {4, Columns}, shape[PTOC_MAX_RANK];
  const DLTensor in = matrix(table, tableShape), out = matrix(y, shape);
  ptoc_argument arguments[] = {ptoc_int_argument("M", 3), ptoc_tensor_argument("table", &in),
                               ptoc_tensor_argument("y", &out), ptoc_int_argument("row", 9)};
  must(ptoc_kernel_infer_shape(pick, arguments, 1, "y", shape));
  assert(shape[0] == 6 && shape[1] == Columns);
  report(ptoc_kernel_launch(pick, arguments, 4, NULL, NULL));
  arguments[3].value.integer = 2;
  must(ptoc_kernel_launch(pick, arguments, 4, NULL, NULL));
  assert(y[0] == 7 && y[5 * Columns] == 7);
}

int main(int argc, char **argv) {
  assert(argc == 2);
  ptoc_module *module = NULL;
  const ptoc_kernel *axpy = NULL;
  report(ptoc_module_load_memory("not a module", 12, &module));
  must(ptoc_module_load_file(argv[1], &module));
  listKernels(module);
  report(ptoc_module_find_kernel(module, "axpi", &axpy));
  report(ptoc_kernel_launch(axpy, NULL, 0, NULL, NULL));
  must(ptoc_module_find_kernel(module, "axpy", &axpy));

  launchOnThreads(axpy);
  useStructsOfOtherReleases(axpy);
  passWrongTensors(axpy);
  inferThenLaunch(ptoc_module_kernel(module, 1));
  ptoc_module_release(module);
  puts("done");
  return 0;
}
