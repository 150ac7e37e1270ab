/* Loads the module that its argument names, sizes a tensor from the signature, and centres its rows. */
#include <ptocrt.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 5 };

int main(int argc, char **argv) {
  ptoc_module *module;
  ptoc_status status = ptoc_module_load_file(argc > 1 ? argv[1] : "centre-host.ptom", &module);
  if (status) {
    fputs(ptoc_status_message(status), stderr);
    ptoc_status_release(status);
    return 1;
  }
  const ptoc_kernel *centre = ptoc_module_kernel(module, 0);
  const ptoc_parameter *parameter = ptoc_kernel_parameter(centre, 0);
  int64_t width = parameter->shape[1], shape[] = {ROWS, width};

  float *x = malloc(ROWS * width * sizeof *x);
  if (!x)
    return 1;
  for (int64_t i = 0; i < ROWS * width; ++i)
    x[i] = (float)i;
  DLTensor tensor = {.data = x, .device = {kDLCPU, 0}, .ndim = 2, .dtype = parameter->dtype, .shape = shape};
  ptoc_argument argument = ptoc_tensor_argument(parameter->name, &tensor);
  status = ptoc_kernel_launch(centre, &argument, 1, NULL, NULL);
  fputs(ptoc_status_message(status), stderr);

  int wrong = 0;
  for (int64_t i = 0; i < ROWS * width; ++i)
    wrong += x[i] != (float)(i % width) - (float)(width - 1) / 2;
  printf("%s: %d wrong\n", ptoc_kernel_signature(centre), wrong);
  free(x);
  ptoc_status_release(status);
  ptoc_module_release(module);
  return wrong != 0;
}
