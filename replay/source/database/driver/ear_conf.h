/* The database settings of EAR's ear.conf. */
#ifndef EARVIZ_SOURCE_EAR_CONF_H
#define EARVIZ_SOURCE_EAR_CONF_H

#include "common/error.h"

enum { EAR_CONF_MAX_BYTES = 16 << 20, EAR_CONF_MAX_FILES = 64 };

/* Each text is NULL where the file does not set it. */
struct ear_conf {
    char *host, *second_host, *port, *database;
    char *commands_user, *commands_password; /* the login that may only read */
    char *user, *password;                   /* the daemons' login */
    bool names_mysql, names_postgresql;      /* among the report plug-ins */
};

/* Reads a file and those it includes. Destroy the result either way. The error quotes nothing of the file. */
MUST_CHECK bool ear_conf_read(const char *path, struct ear_conf *conf, struct error *error);
void ear_conf_destroy(struct ear_conf *conf);

#endif
