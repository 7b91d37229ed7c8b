/* What EAR's ear.conf says of the database and of the report plug-ins. */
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
    char *earl_plugins;                      /* EARLReportPlugins, separated by colons */
    char *unreadable; /* the first file that is there but could not be read, as is usual for users */
};

/* $EAR_ETC/ear/ear.conf, for free(). NULL without that variable. */
char *ear_conf_path(void);

/*
 * Reads a file and those it includes. After a failure the result holds what was read, so destroy it either
 * way. The error quotes nothing of the file.
 */
MUST_CHECK bool ear_conf_read(const char *path, struct ear_conf *conf, struct error *error);
void ear_conf_destroy(struct ear_conf *conf);

#endif
