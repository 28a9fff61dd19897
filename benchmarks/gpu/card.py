"""Prints the first GPU's bytes of memory. The argument is the driver."""

import ctypes
import sys

if __name__ == "__main__":
    try:
        driver, size = ctypes.CDLL(sys.argv[1]), ctypes.c_size_t()
    except OSError as error:
        sys.exit(str(error))
    if status := driver.cuInit(0) or driver.cuDeviceTotalMem_v2(ctypes.byref(size), 0):
        sys.exit(f"the CUDA driver failed with status {status}")
    print(size.value)
