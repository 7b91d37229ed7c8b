#include "replay/output/page.h"

#include "common/version.h"
#include "replay/base/asset.h"
#include "replay/base/json.h"

#include <string.h>

static const struct library {
    const char *name, *script, *style, *licence;
} libraries[] = {
    [PAGE_UPLOT] = {"uPlot", "node_modules/uplot/dist/uPlot.iife.min.js",
                    "node_modules/uplot/dist/uPlot.min.css", "node_modules/uplot/LICENSE"},
    [PAGE_D3] = {"d3", "node_modules/d3/dist/d3.min.js", NULL, "node_modules/d3/LICENSE"},
    [PAGE_NO_LIBRARY] = {0},
};

static const char web_folder[] = "web/";

bool page_available(enum page_library library, struct error *error)
{
    const struct library *files = &libraries[library];
    if (!files->script)
        return true;
    if (asset_find(files->script) && asset_find(files->licence) &&
        (!files->style || asset_find(files->style)))
        return true;
    return error_set(error,
                     "this earviz-replay was built without %s, which its HTML pages need; run "
                     "'npm ci --omit=dev' or scripts/setup in the source tree, and then make again",
                     files->name);
}

/* Appends text, with each of the `special` bytes escaped as in a URL or as in HTML. */
static void put_escaped(struct buffer *html, const char *text, const char *special, bool in_url)
{
    while (*text) {
        size_t plain = strcspn(text, special);
        buffer_append(html, text, plain);
        text += plain;
        if (*text)
            buffer_format(html, in_url ? "%%%02X" : "&#%u;", (unsigned char)*text++);
    }
}

static bool is_in_folder(const struct asset *asset, const char *folder, const char *suffix)
{
    size_t at = strlen(web_folder), length = strlen(folder);
    return strncmp(asset->name, web_folder, at) == 0 && strncmp(asset->name + at, folder, length) == 0 &&
           asset->name[at + length] == '/' && text_ends_with(asset->name, suffix);
}

static void put_policy(const struct page *page, struct buffer *html)
{
    buffer_format(html,
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                  "script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; img-src data:; "
                  "base-uri 'none'; form-action 'none'; connect-src '%s'\">\n"
                  "<meta name=\"generator\" content=\"earviz " EARVIZ_VERSION "\">",
                  page->served ? "self" : "none");
}

static void put_title(const struct page *page, struct buffer *html)
{
    char *title = text_printable(page->title, false);
    buffer_put(html, "<title>");
    put_escaped(html, title, "<>&", false);
    buffer_put(html, "</title>");
    free(title);
}

static void put_styles(const struct page *page, struct buffer *html)
{
    const char *folders[] = {"shared", page->name};
    buffer_put(html, "<style>\n");
    if (libraries[page->library].style)
        buffer_format(html, "%s\n", asset_find(libraries[page->library].style)->data);
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        for (const struct asset *asset = assets; asset->name; asset++)
            if (is_in_folder(asset, folders[i], ".css"))
                buffer_put(html, asset->data);
    buffer_put(html, "</style>");
}

static void put_body(const struct page *page, struct buffer *html)
{
    for (const struct asset *asset = assets; asset->name; asset++)
        if (is_in_folder(asset, page->name, "/body.html"))
            buffer_put(html, asset->data);
}

static void put_data(const struct page *page, struct buffer *html)
{
    buffer_format(html, "<script type=\"application/json\" id=\"page-data\">%s</script>", page->json);
}

static void put_library(const struct page *page, struct buffer *html)
{
    const struct library *library = &libraries[page->library];
    if (!library->script)
        return;
    buffer_format(html, "<script>\n/* %s, under this licence:\n\n%s*/\n%s\n</script>", library->name,
                  asset_find(library->licence)->data, asset_find(library->script)->data);
}

/* An import map of data: URLs keeps the modules apart without a bundler. */
static void put_modules(const struct page *page, struct buffer *html)
{
    struct json json = {.text = html};
    buffer_put(html, "<script type=\"importmap\">");
    json_open_object(&json, NULL);
    json_open_object(&json, "imports");
    for (const struct asset *asset = assets; asset->name; asset++) {
        if (!is_in_folder(asset, "shared", ".js") && !is_in_folder(asset, page->name, ".js"))
            continue;
        const char *name = asset->name + strlen(web_folder);
        struct buffer url = {0};
        buffer_put(&url, "data:text/javascript;charset=utf-8,");
        put_escaped(&url, asset->data, "%#?\"\\<>&\n\r\t", true);
        buffer_format(&url, "//%%23 sourceURL=%s", name);
        json_break(&json, "\n");
        json_text(&json, name, url.data);
        free(url.data);
    }
    json_close(&json);
    json_close(&json);
    /* A page unpacks its data after the load event, so tools that automate it need a sign of their own. */
    buffer_format(html,
                  "</script>\n<script type=\"module\">import \"%s/main.js\"; document.body.dataset.drawn = "
                  "\"\";</script>",
                  page->name);
}

/* In the order in which the template has them. */
static const struct {
    const char *mark;
    void (*put)(const struct page *page, struct buffer *html);
} parts[] = {
    {"<!-- policy -->", put_policy},   {"<!-- title -->", put_title}, {"<!-- styles -->", put_styles},
    {"<!-- body -->", put_body},       {"<!-- data -->", put_data},   {"<!-- library -->", put_library},
    {"<!-- modules -->", put_modules},
};

bool page_compose(const struct page *page, struct buffer *html, struct error *error)
{
    if (!page_available(page->library, error))
        return false;
    const char *template = asset_find("web/shared/page.html")->data;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *mark = strstr(template, parts[i].mark);
        buffer_append(html, template, (size_t)(mark - template));
        parts[i].put(page, html);
        template = mark + strlen(parts[i].mark);
    }
    buffer_put(html, template);
    return true;
}
