// NVIDIA's management library, as far as detection uses it. FAKE_GPUS lists the devices, each as
// `name,uuid,total MB,free MB;`. A total of 0 is memory that cannot be read, and the name `lost` is
// a device that has fallen off the bus. Without the variable, the driver is not loaded.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, NOT_SUPPORTED = 3, DRIVER_NOT_LOADED = 9, GPU_IS_LOST = 15, MOST_GPUS = 8 };

typedef struct {
  char name[64], uuid[64];
  unsigned long long total_mb, free_mb;
} Gpu;

typedef struct {
  unsigned version;
  unsigned long long total, reserved, free, used;
} Memory;

static Gpu gpus[MOST_GPUS];
static unsigned count;

int nvmlInit_v2(void) {
  const char *list = getenv("FAKE_GPUS");
  if (!list) return DRIVER_NOT_LOADED;
  int length;
  for (count = 0; count < MOST_GPUS; count++, list += length) {
    Gpu *gpu = &gpus[count];
    const char *form = "%63[^,],%63[^,],%llu,%llu;%n";
    if (sscanf(list, form, gpu->name, gpu->uuid, &gpu->total_mb, &gpu->free_mb, &length) < 4) break;
  }
  return SUCCESS;
}

int nvmlShutdown(void) { return SUCCESS; }

int nvmlDeviceGetCount_v2(unsigned *result) {
  *result = count;
  return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Gpu **result) {
  *result = &gpus[index];
  return strcmp(gpus[index].name, "lost") ? SUCCESS : GPU_IS_LOST;
}

int nvmlDeviceGetName(Gpu *gpu, char *result, unsigned size) {
  snprintf(result, size, "%s", gpu->name);
  return SUCCESS;
}

int nvmlDeviceGetUUID(Gpu *gpu, char *result, unsigned size) {
  snprintf(result, size, "%s", gpu->uuid);
  return SUCCESS;
}

int nvmlDeviceGetMemoryInfo_v2(Gpu *gpu, Memory *result) {
  result->total = gpu->total_mb * 1000000;
  result->free = gpu->free_mb * 1000000;
  return gpu->total_mb ? SUCCESS : NOT_SUPPORTED;
}
