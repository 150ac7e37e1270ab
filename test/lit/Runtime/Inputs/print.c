#include <ptocrt.h>
#include <stdio.h>
#include <string.h>

static void receive(void *context, const char *text, size_t size) {
  printf("%s %s: %s", (const char *)context, size == strlen(text) ? "got" : "has the wrong size", text);
}

int main(int argc, char **argv) {
  float x[] = {1, 2}, y[2];
  int64_t shape[] = {2};
  DLTensor in = {.data = x, .device = {kDLCPU, 0}, .ndim = 1, .dtype = {kDLFloat, 32, 1}, .shape = shape};
  DLTensor out = in;
  out.data = y;
  const ptoc_argument arguments[] = {ptoc_tensor_argument("x", &in), ptoc_tensor_argument("y", &out)};
  const ptoc_launch_options options[] = {
      {.struct_size = sizeof options[0], .print = receive, .print_context = "hook"},
      {.struct_size = sizeof options[0], .print = receive, .flags = PTOC_LAUNCH_NO_PRINT},
      /* As a caller built before there was a hook passes them. */
      {.struct_size = offsetof(ptoc_launch_options, print), .print = receive}};

  ptoc_module *module;
  if (argc != 2 || ptoc_module_load_file(argv[1], &module))
    return 1;
  for (int i = 0; i < 3; ++i) {
    y[1] = 0;
    if (ptoc_kernel_launch(ptoc_module_kernel(module, 0), arguments, 2, &options[i], NULL))
      return 1;
    printf("launch %d gave %g\n", i, y[1]);
  }
  ptoc_module_release(module);
  return 0;
}
