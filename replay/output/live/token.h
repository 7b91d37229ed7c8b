/* The secret that every request to the server must carry. */
#ifndef EARVIZ_TOKEN_H
#define EARVIZ_TOKEN_H

#include "common/error.h"

/* A new random one, for free(). */
MUST_CHECK char *token_make(struct error *error);

/* The one in a file that only this user can read. The file is made if it is not there. */
MUST_CHECK char *token_keep(const char *path, struct error *error);

/* In a time that does not tell how much of the guess, which may be NULL, was right. */
bool token_matches(const char *token, const char *guess);

#endif
