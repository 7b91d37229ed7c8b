/*
 * One self-contained HTML file, put together from the embedded files of web/shared/ and web/NAME/.
 *
 * web/NAME/body.html is the body. Every .css of the two folders is included, the shared ones first. Every .js
 * is an ES module, imported by its path below web/ ("shared/dom.js"), and NAME/main.js runs. The page's
 * Content-Security-Policy lets it make no request, so a page needs no network and cannot leak its data.
 */
#ifndef EARVIZ_PAGE_H
#define EARVIZ_PAGE_H

#include "common/error.h"
#include "replay/base/text.h"

/* The library is a global of the page: uPlot or d3. */
enum page_library { PAGE_UPLOT, PAGE_D3, PAGE_NO_LIBRARY };

struct page {
    const char *name;  /* its folder below web/ */
    const char *title; /* any text */
    enum page_library library;
    const char *json; /* from base/json.h, so without a '<'; pageData() in dom.js returns it */
    bool served;      /* the page may ask the server that it came from for more */
};

/* Whether the build had the library. If not, the error says how to get it. */
MUST_CHECK bool page_available(enum page_library library, struct error *error);

/* Appends the page. It fails only as page_available does. */
MUST_CHECK bool page_compose(const struct page *page, struct buffer *html, struct error *error);

#endif
