/* The release of earviz. The Makefile reads it from here. */
#ifndef EARVIZ_VERSION_H
#define EARVIZ_VERSION_H

#define EARVIZ_VERSION "1.0.0"

#endif
