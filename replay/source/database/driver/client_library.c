#include "replay/source/database/driver/client_library.h"

#include "replay/base/os/file.h"

#include <dlfcn.h>
#include <string.h>

bool client_library_load(const char *file, const char *directory, const struct client_function *functions,
                         size_t count, struct error *error)
{
    void *library = dlopen(file, RTLD_LAZY);
    if (!library) {
        error_format(error,
                     "its client library cannot be loaded (%s); install it, or add its directory to "
                     "LD_LIBRARY_PATH",
                     dlerror());
        char *path = file_join(directory, file);
        library = dlopen(path, RTLD_LAZY);
        free(path);
    }
    for (size_t i = 0; library && i < count; i++) {
        void *address = dlsym(library, functions[i].name);
        if (!address)
            return error_set(error, "its client library %s has no function %s", file, functions[i].name);
        memcpy(functions[i].pointer, (const void *)&address, sizeof address);
    }
    return library != NULL;
}
