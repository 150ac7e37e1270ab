/* usage: launch MODULE THREADS [NAME SHAPE | NAME =NUMBER]...
 * Launches a module's only kernel. Each tensor is the file NAME.raw, and its SHAPE is such as "3,4". */
#include <fcntl.h>
#include <ptocrt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_ARGUMENTS = 1024 };

static void require(ptoc_status status) {
  if (status) {
    fputs(ptoc_status_message(status), stderr);
    exit(1);
  }
}

static void *map_file(const char *name) {
  char path[256];
  snprintf(path, sizeof path, "%s.raw", name);
  const int file = open(path, O_RDWR);
  const off_t bytes = lseek(file, 0, SEEK_END);
  return bytes > 0 ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : NULL;
}

static DLDataType type_of(const ptoc_kernel *kernel, const char *name) {
  size_t index = 0;
  while (strcmp(ptoc_kernel_parameter(kernel, index)->name, name) != 0)
    ++index;
  return ptoc_kernel_parameter(kernel, index)->dtype;
}

static ptoc_argument scalar_of(const char *name, const char *number) {
  char *end = NULL;
  const int64_t integer = strtoll(number, &end, 10);
  return *end ? ptoc_float_argument(name, strtod(number, NULL)) : ptoc_int_argument(name, integer);
}

int main(int argc, char **argv) {
  ptoc_module *module = NULL;
  require(ptoc_module_load_file(argv[1], &module));
  const ptoc_kernel *kernel = ptoc_module_kernel(module, 0);

  ptoc_argument arguments[MOST_ARGUMENTS];
  DLTensor tensors[MOST_ARGUMENTS];
  int64_t shapes[MOST_ARGUMENTS][PTOC_MAX_RANK];
  size_t count = 0;
  for (int i = 3; i + 1 < argc; i += 2, ++count) {
    if (argv[i + 1][0] == '=') {
      arguments[count] = scalar_of(argv[i], argv[i + 1] + 1);
      continue;
    }
    DLTensor *tensor = &tensors[count];
    *tensor = (DLTensor){.data = map_file(argv[i]),
                         .device = {kDLCPU},
                         .dtype = type_of(kernel, argv[i]),
                         .shape = shapes[count]};
    for (const char *size = strtok(argv[i + 1], ","); size; size = strtok(NULL, ","))
      tensor->shape[tensor->ndim++] = strtoll(size, NULL, 10);
    arguments[count] = ptoc_tensor_argument(argv[i], tensor);
  }
  const ptoc_launch_options options = {.struct_size = sizeof options,
                                       .threads = (int)strtol(argv[2], NULL, 10)};
  require(ptoc_kernel_launch(kernel, arguments, count, &options, NULL));
  return 0;
}
