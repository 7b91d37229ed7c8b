#include "replay/model/storage/store.h"

#include "replay/base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

enum { FILES_TO_NAME = 10 };

struct damage {
    uint64_t places, bytes, records, first_offset;
    int read_errno;
};

struct store_file {
    char *path;
    struct damage damage;
};

/* What a thread needs to load a block. It keeps its last file open: the next block is usually there too. */
struct store_loader {
    ZSTD_DCtx *zstd;
    uint8_t *bytes;
    size_t capacity;
    const struct store_file *file;
    int descriptor;
};

struct store {
    pthread_mutex_t lock; /* guards `idle` and the files' damage */
    ARRAY(struct store_loader) idle;
    ARRAY(struct store_file *) files;
    struct extras extras;
};

struct store *store_create(void)
{
    struct store *store = memory_zeroed(1, sizeof *store);
    pthread_mutex_init(&store->lock, NULL);
    return store;
}

static void close_file(struct store_loader *loader)
{
    if (loader->file)
        close(loader->descriptor);
    loader->file = NULL;
}

void store_close_files(struct store *store)
{
    for (size_t i = 0; i < store->idle.count; i++) {
        close_file(&store->idle.items[i]);
        ZSTD_freeDCtx(store->idle.items[i].zstd);
        free(store->idle.items[i].bytes);
    }
    store->idle.count = 0;
}

void store_destroy(struct store *store)
{
    if (!store)
        return;
    store_close_files(store);
    for (size_t i = 0; i < store->files.count; i++) {
        free(store->files.items[i]->path);
        free(store->files.items[i]);
    }
    free(store->idle.items);
    free(store->files.items);
    pthread_mutex_destroy(&store->lock);
    free(store);
}

struct extras *store_extras(struct store *store)
{
    return &store->extras;
}

struct store_file *store_add_file(struct store *store, const char *path)
{
    struct store_file *file = memory_zeroed(1, sizeof *file);
    file->path = text_copy(path);
    *ARRAY_PUSH(&store->files) = file;
    return file;
}

const char *store_file_path(const struct store *store, size_t index)
{
    return index < store->files.count ? store->files.items[index]->path : NULL;
}

/* Prefers the loader that has `file` open. */
static struct store_loader take_loader(struct store *store, const struct store_file *file)
{
    struct store_loader loader = {0};
    pthread_mutex_lock(&store->lock);
    if (store->idle.count > 0) {
        struct store_loader *last = &store->idle.items[--store->idle.count];
        struct store_loader *chosen = store->idle.items;
        while (chosen < last && chosen->file != file)
            chosen++;
        loader = *chosen;
        *chosen = *last;
    }
    pthread_mutex_unlock(&store->lock);
    if (!loader.zstd)
        loader.zstd = memory_checked(ZSTD_createDCtx());
    return loader;
}

/* Returns 0, or errno, or -1 if the file has become too short. */
static int read_block(struct store_loader *loader, const struct block_ref *block)
{
    if (loader->file != block->file) {
        close_file(loader);
        loader->descriptor = open(block->file->path, O_RDONLY | O_CLOEXEC);
        if (loader->descriptor < 0)
            return errno;
        loader->file = block->file;
    }
    loader->bytes = memory_reserve(loader->bytes, &loader->capacity, block->size + BLOCK_SLACK_BYTES, 1);
    ssize_t size = file_read_at(loader->descriptor, loader->bytes, block->size, block->offset);
    return size < 0 ? errno : size == block->size ? 0 : -1;
}

bool store_load(struct store *store, struct block_ref *block, struct block_reader *reader)
{
    if (block->lost)
        return false;
    struct store_loader loader = take_loader(store, block->file);
    int cause = block->bytes ? 0 : read_block(&loader, block);
    const uint8_t *bytes = block->bytes ? block->bytes : loader.bytes;
    struct block_header header;
    /* The file may have been replaced since it was indexed. */
    bool loaded = cause == 0 && block_parse_header(bytes, block->size, &header) == BLOCK_OK &&
                  header.size == block->size && header.first_ms == block->first_ms &&
                  header.last_ms == block->last_ms && header.count == block->count &&
                  header.label.writer == block->writer &&
                  block_reader_load(reader, bytes, &header, &store->extras, loader.zstd);
    pthread_mutex_lock(&store->lock);
    *ARRAY_PUSH(&store->idle) = loader;
    if (cause > 0)
        block->file->damage.read_errno = cause;
    pthread_mutex_unlock(&store->lock);
    if (!loaded)
        store_lose(store, block);
    return loaded;
}

void store_lose(struct store *store, struct block_ref *block)
{
    /* What was encoded in memory is intact, so only a failed allocation can stop its reader. */
    if (!block->file)
        memory_exhausted();
    if (!atomic_exchange(&block->lost, true))
        store_note_damage(store, block->file, block->offset, block->size, block->count);
}

void store_note_damage(struct store *store, struct store_file *file, uint64_t offset, uint64_t bytes,
                       uint64_t records)
{
    pthread_mutex_lock(&store->lock);
    struct damage *damage = &file->damage;
    damage->first_offset = damage->places++ == 0 ? offset : MIN_OF(damage->first_offset, offset);
    damage->bytes += bytes;
    damage->records += records;
    pthread_mutex_unlock(&store->lock);
}

static void report_file(const struct store_file *file, struct reporter *reporter)
{
    const struct damage *damage = &file->damage;
    struct buffer text = {0};
    buffer_format(
        &text, "%s: skipped %" PRIu64 " %s byte%s in %" PRIu64 " place%s, the first at byte %" PRIu64,
        file->path, damage->bytes, damage->read_errno ? "unreadable" : "damaged or cut-off",
        text_plural(damage->bytes), damage->places, text_plural(damage->places), damage->first_offset);
    if (damage->read_errno)
        buffer_format(&text, " (%s)", strerror(damage->read_errno));
    if (damage->records > 0)
        buffer_format(&text, "; %" PRIu64 " record%s lost", damage->records, text_plural(damage->records));
    reporter_say(reporter, REPORT_DAMAGE, "%s", text.data);
    free(text.data);
}

void store_report_damage(struct store *store, struct reporter *reporter)
{
    size_t damaged = 0;
    uint64_t unnamed_bytes = 0;
    for (size_t i = 0; i < store->files.count; i++) {
        struct store_file *file = store->files.items[i];
        if (file->damage.places == 0)
            continue;
        if (++damaged <= FILES_TO_NAME)
            report_file(file, reporter);
        else
            unnamed_bytes += file->damage.bytes;
        file->damage = (struct damage){0};
    }
    if (damaged > FILES_TO_NAME)
        reporter_say(reporter, REPORT_DAMAGE, "skipped %" PRIu64 " damaged bytes in %zu more timeline%s",
                     unnamed_bytes, damaged - FILES_TO_NAME, text_plural(damaged - FILES_TO_NAME));
}

uint8_t *store_copy_block(const uint8_t *bytes, size_t size)
{
    uint8_t *copy = memory_resize(NULL, size + BLOCK_SLACK_BYTES, 1);
    memcpy(copy, bytes, size);
    memset(copy + size, 0, BLOCK_SLACK_BYTES);
    return copy;
}
