/* Launches on an engine of its own over all ranks, and on an MPI_Comm of every other rank. */
#include <assert.h>
#include <mpi.h>
#include <ptocrt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { Ranks = 4 };

static void check(ptoc_status status) {
  if (status) {
    fputs(ptoc_status_message(status), stderr);
    abort();
  }
}

static void *start(void *open, const ptoc_piece *sends, const ptoc_piece *receives) {
  MPI_Request *requests = malloc(2 * Ranks * sizeof(MPI_Request));
  for (int rank = 0; rank < Ranks; ++rank) {
    const int to = sends[rank].bytes ? rank : MPI_PROC_NULL,
              from = receives[rank].bytes ? rank : MPI_PROC_NULL;
    MPI_Isend(sends[rank].data, (int)sends[rank].bytes, MPI_BYTE, to, 0, MPI_COMM_WORLD, &requests[2 * rank]);
    MPI_Irecv(receives[rank].data, (int)receives[rank].bytes, MPI_BYTE, from, 0, MPI_COMM_WORLD,
              &requests[2 * rank + 1]);
  }
  ++*(int *)open;
  return requests;
}

static const char *look(void *open, void *requests, double seconds, uint8_t *pending) {
  (void)open, (void)seconds;
  for (int rank = 0, done = 0; rank < Ranks; ++rank) {
    MPI_Testall(2, (MPI_Request *)requests + 2 * rank, &done, MPI_STATUSES_IGNORE);
    pending[rank] = !done;
  }
  return NULL;
}

static void release(void *open, void *requests) {
  --*(int *)open;
  free(requests);
}

static float total_of(const ptoc_kernel *kernel, ptoc_communicator *ranks, float own) {
  float total = 0, all[2 * Ranks];
  int32_t picks[2] = {0, 0};
  int64_t one = 1, two = 2, many = 2 * ptoc_communicator_world_size(ranks);
  const DLDevice cpu = {kDLCPU, 0};
  const DLDataType f32 = {kDLFloat, 32, 1}, i32 = {kDLInt, 32, 1};
  const DLTensor tensors[] = {{&own, cpu, 1, f32, &one, NULL, 0},
                              {picks, cpu, 1, i32, &two, NULL, 0},
                              {&total, cpu, 1, f32, &one, NULL, 0},
                              {all, cpu, 1, f32, &many, NULL, 0}};
  const ptoc_argument arguments[] = {
      ptoc_tensor_argument("x", &tensors[0]), ptoc_tensor_argument("picks", &tensors[1]),
      ptoc_tensor_argument("total", &tensors[2]), ptoc_tensor_argument("all", &tensors[3]),
      ptoc_communicator_argument(ranks)};
  check(ptoc_kernel_launch(kernel, arguments, 5, NULL, NULL));
  return total;
}

int main(void) {
  int rank = 0, open = 0;
  MPI_Comm half;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);

  ptoc_module *module;
  const ptoc_kernel *kernel;
  check(ptoc_module_load_file("k.ptom", &module));
  check(ptoc_module_find_kernel(module, "k", &kernel));

  ptoc_communicator *all, *two;
  ptoc_engine engine = {sizeof engine, Ranks, Ranks, &open, start, look, release};
  const ptoc_status refusal = ptoc_communicator_create(&engine, 0, &all);
  assert(strcmp(ptoc_status_name(refusal), "BAD_ARGUMENT") == 0 && !all);
  ptoc_status_release(refusal);
  engine.rank = rank;
  check(ptoc_communicator_create(&engine, 60, &all));
  check(ptoc_communicator_open_mpi(half, 60, &two));
  assert(ptoc_communicator_rank(two) == rank / 2);

  const float from_all = total_of(kernel, all, (float)rank + 1),
              from_two = total_of(kernel, two, (float)rank + 1);
  printf("%d: %g from all, %g from two\n", rank, from_all, from_two);
  assert(open == 0);

  ptoc_communicator_release(all);
  ptoc_communicator_release(two);
  ptoc_module_release(module);
  return MPI_Finalize();
}
