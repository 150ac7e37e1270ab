/* Launches each kernel of a module from several threads at once. */
#include "ptocrt.h"

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { Rows = 512, Columns = 128, Elements = Rows * Columns, Callers = 3, Rounds = 2 };

static float input[Elements], expected[Elements];

typedef struct Caller {
  pthread_t thread;
  const ptoc_kernel *kernel;
  int number, agreeing;
  float output[Elements];
} Caller;

static void must(ptoc_status status) {
  if (!status)
    return;
  fputs(ptoc_status_message(status), stderr);
  exit(1);
}

static void launch(const ptoc_kernel *kernel, float *output, int threads) {
  int64_t shape[] = {Rows, Columns};
  DLTensor x = {.data = input, .device = {kDLCPU, 0}, .ndim = 2, .dtype = {kDLFloat, 32, 1}, .shape = shape};
  DLTensor y = x;
  y.data = output;
  const ptoc_argument arguments[] = {ptoc_tensor_argument("x", &x), ptoc_tensor_argument("y", &y)};
  const ptoc_launch_options options = {.struct_size = sizeof options, .threads = threads, .seed = threads};
  must(ptoc_kernel_launch(kernel, arguments, 2, &options, NULL));
}

static void *call(void *argument) {
  Caller *caller = argument;
  for (int round = 0; round < Rounds; ++round) {
    memset(caller->output, 0, sizeof expected);
    launch(caller->kernel, caller->output, 2 + (caller->number + round) % 3);
    caller->agreeing += memcmp(caller->output, expected, sizeof expected) == 0;
  }
  return NULL;
}

static int countAgreeing(const ptoc_kernel *kernel) {
  static Caller callers[Callers];
  int agreeing = 0;
  launch(kernel, expected, 1);
  for (int i = 0; i < Callers; ++i) {
    callers[i] = (Caller){.kernel = kernel, .number = i};
    assert(pthread_create(&callers[i].thread, NULL, call, &callers[i]) == 0);
  }
  for (int i = 0; i < Callers; ++i) {
    pthread_join(callers[i].thread, NULL);
    agreeing += callers[i].agreeing;
  }
  return agreeing;
}

int main(int argc, char **argv) {
  assert(argc == 2);
  for (int i = 0; i < Elements; ++i)
    input[i] = (float)(i * 37 % 101) / 101;
  ptoc_module *module;
  must(ptoc_module_load_file(argv[1], &module));
  for (size_t i = 0; i < ptoc_module_kernel_count(module); ++i) {
    const ptoc_kernel *kernel = ptoc_module_kernel(module, i);
    printf("%s: %d launches agree\n", ptoc_kernel_name(kernel), countAgreeing(kernel));
  }
  ptoc_module_release(module);
  return 0;
}
