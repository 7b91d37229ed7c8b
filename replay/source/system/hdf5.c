#include "replay/source/system/hdf5.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* Values of HDF5's interface, which has kept them and these functions since 1.10. */
enum { DEFAULT = 0, READ_ONLY = 0, SELECT_SET = 0, CLASS_STRING = 3, WALK_UPWARD = 0 };
enum { MAX_ATTRIBUTE_BYTES = 16 << 20 };

struct stacked_error {
    hdf5_id class, major, minor;
    unsigned line;
    const char *function, *file, *description;
};

typedef int error_visitor(unsigned depth, const struct stacked_error *stacked, void *context);

#define FUNCTIONS(X)                                                                          \
    X(int, H5open, (void))                                                                    \
    X(int, H5get_libversion, (unsigned *, unsigned *, unsigned *))                            \
    X(int, H5Eset_auto2, (hdf5_id, void *, void *))                                           \
    X(int, H5Ewalk2, (hdf5_id, int, error_visitor *, void *))                                 \
    X(int, H5Idec_ref, (hdf5_id))                                                             \
    X(hdf5_id, H5Fopen, (const char *, unsigned, hdf5_id))                                    \
    X(hdf5_id, H5Dopen2, (hdf5_id, const char *, hdf5_id))                                    \
    X(hdf5_id, H5Dget_space, (hdf5_id))                                                       \
    X(int, H5Dread, (hdf5_id, hdf5_id, hdf5_id, hdf5_id, hdf5_id, void *))                    \
    X(hdf5_id, H5Screate_simple, (int, const uint64_t *, const uint64_t *))                   \
    X(int, H5Sget_simple_extent_ndims, (hdf5_id))                                             \
    X(int, H5Sget_simple_extent_dims, (hdf5_id, uint64_t *, uint64_t *))                      \
    X(int64_t, H5Sget_simple_extent_npoints, (hdf5_id))                                       \
    X(int, H5Sselect_hyperslab,                                                               \
      (hdf5_id, int, const uint64_t *, const uint64_t *, const uint64_t *, const uint64_t *)) \
    X(hdf5_id, H5Aopen, (hdf5_id, const char *, hdf5_id))                                     \
    X(hdf5_id, H5Aget_space, (hdf5_id))                                                       \
    X(hdf5_id, H5Aget_type, (hdf5_id))                                                        \
    X(int, H5Aread, (hdf5_id, hdf5_id, void *))                                               \
    X(int, H5Tget_class, (hdf5_id))                                                           \
    X(size_t, H5Tget_size, (hdf5_id))                                                         \
    X(int, H5Tis_variable_str, (hdf5_id))                                                     \
    X(int, H5free_memory, (void *))

static struct {
    bool loaded;
    const hdf5_id *native_double;
#define X(result, name, parameters) result(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */
    FUNCTIONS(X)
#undef X
} hdf5;

static void *open_library(void)
{
    /* The last parts of the library's name, from release 2.0 back to 1.10. Debian's has _serial in it. */
    static const char *const versions[] = {".320", ".310", ".200", ".103", ".102", ".101", ".100", ""};
    void *library = NULL;
    for (size_t i = 0; i < 2 * COUNT_OF(versions) && !library; i++) {
        char name[32];
        snprintf(name, sizeof name, "libhdf5%s.so%s", i % 2 ? "_serial" : "", versions[i / 2]);
        library = dlopen(name, RTLD_LAZY);
    }
    return library;
}

static bool find_function(void *library, const char *name, void *function)
{
    void *symbol = dlsym(library, name);
    memcpy(function, &symbol, sizeof symbol);
    return symbol != NULL;
}

bool hdf5_load(struct error *error)
{
    if (hdf5.loaded)
        return true;
    const char *named = getenv("EARVIZ_HDF5");
    bool is_named = named && *named;
    void *library = is_named ? dlopen(named, RTLD_LAZY) : open_library();
    if (!library && is_named)
        return error_set(error, "cannot load the library that EARVIZ_HDF5 names: %s", dlerror());
    if (!library)
        return error_set(error, "libhdf5 is not on the library path; load the site's HDF5 module, or set "
                                "EARVIZ_HDF5 to the path of libhdf5.so");
    hdf5.native_double = dlsym(library, "H5T_NATIVE_DOUBLE_g");
    bool complete = hdf5.native_double != NULL;
#define X(result, name, parameters) complete &= find_function(library, #name, &hdf5.name);
    FUNCTIONS(X)
#undef X
    unsigned major = 0;
    unsigned minor = 0;
    unsigned patch = 0;
    /* The library reads this as it starts. Parallel file systems often refuse the locks that it would take.
     */
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", 0);
    if (!complete || hdf5.H5get_libversion(&major, &minor, &patch) < 0 || (major == 1 && minor < 10) ||
        hdf5.H5open() < 0)
        return error_set(error, "%s is not HDF5 1.10 or later; set EARVIZ_HDF5 to a library that is",
                         is_named ? named : "the libhdf5 on the library path");
    hdf5.H5Eset_auto2(DEFAULT, NULL, NULL);
    return hdf5.loaded = true;
}

static int keep_innermost(unsigned depth, const struct stacked_error *stacked, void *error)
{
    if (depth == 0 && stacked->description)
        error_format(error, "%.*s", (int)strcspn(stacked->description, "\n"), stacked->description);
    return 0;
}

/* Why the last call failed. Any other call forgets it. */
static bool explain(struct error *error)
{
    error_format(error, "libhdf5 gives no reason");
    hdf5.H5Ewalk2(DEFAULT, WALK_UPWARD, keep_innermost, error);
    return false;
}

bool hdf5_open_file(const char *path, hdf5_id *file, struct error *error)
{
    *file = hdf5.H5Fopen(path, READ_ONLY, DEFAULT);
    return *file >= 0 || explain(error);
}

hdf5_id hdf5_open_dataset(hdf5_id file, const char *name)
{
    return hdf5.H5Dopen2(file, name, DEFAULT);
}

void hdf5_close(hdf5_id object)
{
    if (object >= 0)
        hdf5.H5Idec_ref(object);
}

bool hdf5_shape_of(hdf5_id dataset, struct hdf5_shape *shape)
{
    hdf5_id space = hdf5.H5Dget_space(dataset);
    int rank = hdf5.H5Sget_simple_extent_ndims(space);
    uint64_t lengths[2] = {0, 1};
    bool known = (rank == 1 || rank == 2) && hdf5.H5Sget_simple_extent_dims(space, lengths, NULL) == rank;
    hdf5_close(space);
    *shape = (struct hdf5_shape){lengths[0], lengths[1]};
    return known;
}

bool hdf5_read(hdf5_id dataset, struct hdf5_shape start, struct hdf5_shape size, double *values,
               struct error *error)
{
    const uint64_t offsets[] = {start.rows, start.columns};
    const uint64_t lengths[] = {size.rows, size.columns};
    hdf5_id in_file = hdf5.H5Dget_space(dataset);
    hdf5_id in_memory = hdf5.H5Screate_simple(2, lengths, NULL);
    bool done = (hdf5.H5Sselect_hyperslab(in_file, SELECT_SET, offsets, NULL, lengths, NULL) >= 0 &&
                 hdf5.H5Dread(dataset, *hdf5.native_double, in_memory, in_file, DEFAULT, values) >= 0) ||
                explain(error);
    hdf5_close(in_memory);
    hdf5_close(in_file);
    return done;
}

static void read_strings(hdf5_id attribute, hdf5_id type, size_t count, size_t size, struct texts *texts)
{
    bool are_pointers = hdf5.H5Tis_variable_str(type) > 0;
    char *bytes = memory_zeroed(count, size);
    bool done = hdf5.H5Aread(attribute, type, bytes) >= 0;
    for (size_t i = 0; done && i < count; i++) {
        char *pointer = NULL;
        if (are_pointers)
            memcpy(&pointer, bytes + i * size, sizeof pointer);
        *ARRAY_PUSH(texts) = are_pointers ? text_copy(pointer ? pointer : "")
                                          : text_format("%.*s", (int)size, bytes + i * size);
        hdf5.H5free_memory(pointer);
    }
    free(bytes);
}

void hdf5_read_texts(hdf5_id dataset, const char *attribute, struct texts *texts)
{
    hdf5_id opened = hdf5.H5Aopen(dataset, attribute, DEFAULT);
    if (opened < 0)
        return;
    hdf5_id type = hdf5.H5Aget_type(opened);
    hdf5_id space = hdf5.H5Aget_space(opened);
    int64_t count = hdf5.H5Sget_simple_extent_npoints(space);
    size_t size = hdf5.H5Tget_size(type);
    if (hdf5.H5Tget_class(type) == CLASS_STRING && size > 0 && count > 0 &&
        (uint64_t)count <= MAX_ATTRIBUTE_BYTES / size)
        read_strings(opened, type, (size_t)count, size, texts);
    hdf5_close(space);
    hdf5_close(type);
    hdf5_close(opened);
}
