/* MariaDB and MySQL, through MariaDB Connector/C. */
#ifndef EARVIZ_MARIADB_H
#define EARVIZ_MARIADB_H

#include "replay/source/database/driver/driver.h"

/* It has no functions in a build without that library's headers. */
extern const struct driver mariadb_driver;

#endif
