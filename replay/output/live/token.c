#include "replay/output/live/token.h"

#include "replay/base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RANDOM_BYTES = 16, LEAST_LENGTH = 2 * RANDOM_BYTES, MOST_LENGTH = 256, MOST_FILE_BYTES = 4096 };

char *token_make(struct error *error)
{
    uint8_t bytes[RANDOM_BYTES];
    if (getrandom(bytes, sizeof bytes, 0) != (ssize_t)sizeof bytes) {
        error_format(error, "cannot make a random token: %s", strerror(errno));
        return NULL;
    }
    struct buffer token = {0};
    for (size_t i = 0; i < RANDOM_BYTES; i++)
        buffer_format(&token, "%02x", bytes[i]);
    return buffer_take(&token);
}

static bool create_if_missing(const char *path, struct error *error)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0)
        return errno == EEXIST ||
               error_set(error, "cannot make the token file %s: %s", path, strerror(errno));
    char *token = token_make(error);
    bool written = token && dprintf(descriptor, "%s\n", token) > 0;
    written &= close(descriptor) == 0;
    if (token && !written)
        error_format(error, "cannot write the token file %s: %s", path, strerror(errno));
    if (!written)
        unlink(path);
    free(token);
    return written;
}

static bool check_private(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set(error, "cannot read the token file %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode) || status.st_uid != geteuid())
        return error_set(error, "the token file %s is not a plain file of your own", path);
    return (status.st_mode & (S_IRWXG | S_IRWXO)) == 0 ||
           error_set(error,
                     "the token file %s is open to other users; delete it to get a new token, or run "
                     "'chmod 600' on it",
                     path);
}

char *token_keep(const char *path, struct error *error)
{
    static const char blanks[] = " \t\n";
    static const char allowed[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-";
    struct buffer text = {0};
    char *token = NULL;
    if (create_if_missing(path, error) && check_private(path, error) &&
        file_read_text(path, MOST_FILE_BYTES, &text, error)) {
        const char *start = text.data ? text.data + strspn(text.data, blanks) : "";
        size_t length = strspn(start, allowed);
        if (length >= LEAST_LENGTH && length <= MOST_LENGTH &&
            !start[length + strspn(start + length, blanks)])
            token = text_format("%.*s", (int)length, start);
        else
            error_format(error,
                         "the token file %s must hold one word of %d to %d letters, digits, '-' and '_'; "
                         "delete it to get a new token",
                         path, LEAST_LENGTH, MOST_LENGTH);
    }
    free(text.data);
    return token;
}

bool token_matches(const char *token, const char *guess)
{
    size_t length = strlen(token);
    if (!guess || strlen(guess) != length)
        return false;
    volatile unsigned difference = 0;
    for (size_t i = 0; i < length; i++)
        difference |= (unsigned char)(guess[i] ^ token[i]);
    return difference == 0;
}
