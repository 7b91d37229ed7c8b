#include "replay/output/page.h"

#include "common/version.h"
#include "replay/base/asset.h"

#include <string.h>

static const struct library {
    const char *name, *script, *style, *licence;
} libraries[] = {
    [PAGE_UPLOT] = {"uPlot", "node_modules/uplot/dist/uPlot.iife.min.js",
                    "node_modules/uplot/dist/uPlot.min.css", "node_modules/uplot/LICENSE"},
    [PAGE_D3] = {"d3", "node_modules/d3/dist/d3.min.js", NULL, "node_modules/d3/LICENSE"},
};

static const char web_folder[] = "web/";

bool page_available(enum page_library library, struct error *error)
{
    const struct library *files = &libraries[library];
    if (asset_find(files->script) && asset_find(files->licence) &&
        (!files->style || asset_find(files->style)))
        return true;
    return error_set(error,
                     "this earviz-replay was built without %s, which its HTML pages need; run "
                     "'npm ci --omit=dev' or scripts/setup in the source tree, and then make again",
                     files->name);
}

/* Appends text, with each of the `special` bytes escaped. */
static void put_escaped(struct buffer *html, const char *text, const char *special,
                        void (*escape)(struct buffer *html, unsigned char byte))
{
    while (*text) {
        size_t plain = strcspn(text, special);
        buffer_append(html, text, plain);
        text += plain;
        if (*text)
            escape(html, (unsigned char)*text++);
    }
}

static void escape_for_html(struct buffer *html, unsigned char byte)
{
    buffer_format(html, "&#%u;", byte);
}

static void escape_for_json(struct buffer *html, unsigned char byte)
{
    buffer_format(html, "\\u%04x", byte);
}

static void escape_for_url(struct buffer *html, unsigned char byte)
{
    buffer_format(html, "%%%02X", byte);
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
    put_escaped(html, title, "<>&", escape_for_html);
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

/* In JSON a '<' can stand only within a string, and without one no text can end the element. */
static void put_data(const struct page *page, struct buffer *html)
{
    buffer_put(html, "<script type=\"application/json\" id=\"page-data\">");
    put_escaped(html, page->json, "<", escape_for_json);
    buffer_put(html, "</script>");
}

static void put_library(const struct page *page, struct buffer *html)
{
    const struct library *library = &libraries[page->library];
    buffer_format(html, "<script>\n/* %s, under this licence:\n\n%s*/\n%s\n</script>", library->name,
                  asset_find(library->licence)->data, asset_find(library->script)->data);
}

/* An import map of data: URLs keeps the modules apart without a bundler. */
static void put_modules(const struct page *page, struct buffer *html)
{
    buffer_put(html, "<script type=\"importmap\">{\"imports\":{");
    const char *joint = "\n";
    for (const struct asset *asset = assets; asset->name; asset++) {
        if (!is_in_folder(asset, "shared", ".js") && !is_in_folder(asset, page->name, ".js"))
            continue;
        const char *name = asset->name + strlen(web_folder);
        buffer_format(html, "%s\"%s\":\"data:text/javascript;charset=utf-8,", joint, name);
        put_escaped(html, asset->data, "%#?\"\\<\n\r\t", escape_for_url);
        buffer_format(html, "//%%23 sourceURL=%s\"", name);
        joint = ",\n";
    }
    /* A page unpacks its data after the browser's load event, so what automates it needs a sign of its own.
     */
    buffer_format(html,
                  "}}</script>\n<script type=\"module\">import \"%s/main.js\"; document.body.dataset.drawn = "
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
