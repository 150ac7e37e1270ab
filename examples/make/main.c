/* Loads the module that its argument names, launches `layer` and checks the result. */
#include <ptocrt.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1000 };

static void check(ptoc_status status) {
  if (!status)
    return;
  fputs(ptoc_status_message(status), stderr);
  ptoc_status_release(status);
  exit(1);
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s MODULE\n", argv[0]);
    return 2;
  }
  ptoc_module *module;
  const ptoc_kernel *layer;
  check(ptoc_module_load_file(argv[1], &module));
  check(ptoc_module_find_kernel(module, "layer", &layer));

  float x[COUNT], y[COUNT];
  for (int i = 0; i < COUNT; ++i)
    x[i] = (float)(i - COUNT / 2);
  int64_t shape[] = {COUNT};
  DLTensor in = {.data = x, .device = {kDLCPU, 0}, .ndim = 1, .dtype = {kDLFloat, 32, 1}, .shape = shape};
  DLTensor out = in;
  out.data = y;
  ptoc_argument arguments[] = {ptoc_tensor_argument("x", &in), ptoc_float_argument("slope", 0.25),
                               ptoc_tensor_argument("y", &out)};
  check(ptoc_kernel_launch(layer, arguments, 3, NULL, NULL));

  int right = 0;
  for (int i = 0; i < COUNT; ++i)
    right += y[i] == (x[i] > 0 ? x[i] : x[i] * 0.25f);
  printf("layer on %s: %d of %d results are right\n", ptoc_module_target(module), right, COUNT);
  ptoc_module_release(module);
  return right != COUNT;
}
