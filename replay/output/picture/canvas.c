#include "replay/output/picture/canvas.h"

#include "replay/output/display_text.h"
#include "replay/output/picture/png.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

enum { DOTS_PER_INCH = 200 };
static const double POINTS_PER_DOT = 72.0 / DOTS_PER_INCH;

enum canvas_format canvas_format_of(const char *path)
{
    static const char *const extensions[CANVAS_UNNAMED] = {".png", ".pdf", ".svg"};
    enum canvas_format format = 0;
    while (format < CANVAS_UNNAMED && !text_ends_with(path, extensions[format]))
        format++;
    return format;
}

unsigned canvas_pixels(double inches)
{
    return (unsigned)lround(inches * DOTS_PER_INCH);
}

static void use_surface(struct canvas *canvas, cairo_surface_t *surface)
{
    cairo_destroy(canvas->cairo);
    canvas->cairo = cairo_create(surface);
    cairo_surface_destroy(surface);
    /* Without hinted metrics a text is as wide in every format as it was measured. */
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_set_font_options(canvas->cairo, options);
    cairo_font_options_destroy(options);
}

static void use_font(struct canvas *canvas, struct font font)
{
    cairo_select_font_face(canvas->cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                           font.bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(canvas->cairo, font.size);
}

/* Every pixel will be painted, and taking the memory 4 KiB at a time would cost more than the painting. */
static cairo_surface_t *create_image(int width, int height)
{
    cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
    unsigned char *pixels = cairo_image_surface_get_data(image);
    size_t size = (size_t)width * (size_t)height * sizeof(uint32_t);
    size_t unaligned = -(uintptr_t)pixels % HUGE_PAGE_BYTES;
    if (pixels && size >= unaligned + HUGE_PAGE_BYTES)
        madvise(pixels + unaligned, (size - unaligned) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    return image;
}

void canvas_open(struct canvas *canvas)
{
    *canvas = (struct canvas){0};
    use_surface(canvas, cairo_image_surface_create(CAIRO_FORMAT_RGB24, 1, 1));
    use_font(canvas, (struct font){.size = 20});
    canvas->ascii_only =
        cairo_scaled_font_get_type(cairo_get_scaled_font(canvas->cairo)) == CAIRO_FONT_TYPE_USER;
}

void canvas_close(struct canvas *canvas)
{
    cairo_destroy(canvas->cairo);
    free(canvas->title);
    *canvas = (struct canvas){0};
}

static cairo_status_t write_bytes(void *stream, const unsigned char *bytes, unsigned size)
{
    /* Whoever closes the stream learns of a failure, and of its cause. */
    fwrite(bytes, 1, size, stream);
    return CAIRO_STATUS_SUCCESS;
}

static cairo_surface_t *create_pdf(const struct canvas *canvas, const struct canvas_page *page)
{
    cairo_surface_t *surface = cairo_pdf_surface_create_for_stream(
        write_bytes, canvas->stream, page->width * POINTS_PER_DOT, page->height * POINTS_PER_DOT);
#if CAIRO_VERSION >= CAIRO_VERSION_ENCODE(1, 15, 10)
    char date[32];
    struct tm fields;
    if (gmtime_r(&(time_t){page->date_ms / 1000}, &fields) && strftime(date, sizeof date, "%FT%TZ", &fields))
        cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATE_DATE, date);
    cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_TITLE, canvas->title);
#endif
    return surface;
}

void canvas_begin(struct canvas *canvas, const struct canvas_page *page, FILE *stream)
{
    canvas->format = page->format;
    canvas->stream = stream;
    canvas->title = display_text_prepare(page->title, false);
    if (page->format == CANVAS_PNG) {
        use_surface(canvas, create_image(page->width, page->height));
    } else {
        use_surface(canvas, page->format == CANVAS_PDF
                                ? create_pdf(canvas, page)
                                : cairo_svg_surface_create_for_stream(write_bytes, stream,
                                                                      page->width * POINTS_PER_DOT,
                                                                      page->height * POINTS_PER_DOT));
        cairo_scale(canvas->cairo, POINTS_PER_DOT, POINTS_PER_DOT);
    }
    canvas_fill(canvas, (struct box){0, 0, page->width, page->height}, INK_WHITE);
}

bool canvas_finish(struct canvas *canvas, struct error *error)
{
    cairo_surface_t *surface = cairo_get_target(canvas->cairo);
    cairo_status_t status = cairo_status(canvas->cairo);
    cairo_surface_flush(surface);
    if (status == CAIRO_STATUS_SUCCESS && canvas->format == CANVAS_PNG)
        png_write(canvas->stream, &(struct png_image){(const void *)cairo_image_surface_get_data(surface),
                                                      (size_t)cairo_image_surface_get_width(surface),
                                                      (size_t)cairo_image_surface_get_height(surface),
                                                      DOTS_PER_INCH, canvas->title});
    cairo_surface_finish(surface);
    if (status == CAIRO_STATUS_SUCCESS)
        status = cairo_surface_status(surface);
    return status == CAIRO_STATUS_SUCCESS ||
           error_set(error, "cairo cannot draw the picture: %s", cairo_status_to_string(status));
}

void canvas_set_colour(struct canvas *canvas, uint32_t colour)
{
    cairo_set_source_rgb(canvas->cairo, (colour >> 16 & 0xff) / 255.0, (colour >> 8 & 0xff) / 255.0,
                         (colour & 0xff) / 255.0);
}

void canvas_fill(struct canvas *canvas, struct box box, uint32_t colour)
{
    canvas_set_colour(canvas, colour);
    cairo_rectangle(canvas->cairo, box.x, box.y, box.width, box.height);
    cairo_fill(canvas->cairo);
}

void canvas_stroke(struct canvas *canvas, double width, uint32_t colour)
{
    canvas_set_colour(canvas, colour);
    cairo_set_line_width(canvas->cairo, width);
    cairo_stroke(canvas->cairo);
}

void canvas_frame(struct canvas *canvas, struct box box, uint32_t colour)
{
    cairo_rectangle(canvas->cairo, box.x - 0.5, box.y - 0.5, box.width + 1, box.height + 1);
    canvas_stroke(canvas, 1, colour);
}

void canvas_triangle(struct canvas *canvas, double x, double y, double width, double rise, uint32_t colour)
{
    cairo_move_to(canvas->cairo, x - width / 2, y);
    cairo_line_to(canvas->cairo, x + width / 2, y);
    cairo_line_to(canvas->cairo, x, y - rise);
    canvas_set_colour(canvas, colour);
    cairo_fill(canvas->cairo);
}

void canvas_raster(struct canvas *canvas, struct box box,
                   void (*paint)(void *context, uint32_t *line, size_t y, size_t width), void *context)
{
    cairo_surface_t *image = create_image((int)box.width, (int)box.height);
    uint32_t *pixels = memory_checked(cairo_image_surface_get_data(image));
    size_t width = (size_t)box.width;
    for (size_t y = 0; y < (size_t)box.height; y++)
        paint(context, pixels + y * width, y, width);
    cairo_surface_mark_dirty(image);
    cairo_set_source_surface(canvas->cairo, image, box.x, box.y);
    cairo_pattern_set_filter(cairo_get_source(canvas->cairo), CAIRO_FILTER_NEAREST);
    cairo_rectangle(canvas->cairo, box.x, box.y, box.width, box.height);
    cairo_fill(canvas->cairo);
    cairo_surface_destroy(image);
}

static double advance(struct canvas *canvas, const char *text)
{
    cairo_text_extents_t extents;
    cairo_text_extents(canvas->cairo, text, &extents);
    return extents.x_advance;
}

double canvas_text_width(struct canvas *canvas, struct font font, const char *text)
{
    char *shown = display_text_prepare(text, canvas->ascii_only);
    use_font(canvas, font);
    double width = advance(canvas, shown);
    free(shown);
    return width;
}

/* Keeps about `kept` bytes, from both ends: names tend to differ in their last characters. */
static char *without_middle(const char *text, size_t kept, const char *ellipsis)
{
    size_t head = kept / 2;
    size_t tail = strlen(text) - (kept - head);
    while (head > 0 && (text[head] & 0xc0) == 0x80)
        head--;
    while ((text[tail] & 0xc0) == 0x80)
        tail++;
    return text_format("%.*s%s%s", (int)head, text, ellipsis, text + tail);
}

double canvas_text(struct canvas *canvas, struct font font, double x, double y, enum anchor anchor,
                   double room, const char *text)
{
    char *whole = display_text_prepare(text, canvas->ascii_only);
    char *shown = text_copy(whole);
    use_font(canvas, font);
    double width = advance(canvas, shown);
    size_t kept = strlen(whole);
    while (width > room + 0.5 && kept > 0) {
        kept = MIN_OF(kept - 1, (size_t)((double)kept * fmax(room, 0) / width));
        free(shown);
        shown = without_middle(whole, kept, canvas->ascii_only ? "..." : "…");
        width = advance(canvas, shown);
    }
    canvas_set_colour(canvas, font.colour);
    cairo_move_to(canvas->cairo, round(x - width * anchor / 2), round(y + 0.36 * font.size));
    cairo_show_text(canvas->cairo, shown);
    cairo_new_path(canvas->cairo);
    free(shown);
    free(whole);
    return width;
}

/* The bytes of the whole words that fit; or of the characters, and at least one, if no word does. */
static size_t fitting_bytes(struct canvas *canvas, char *text, double room)
{
    size_t fitting = 0;
    size_t words = 0;
    while (text[fitting]) {
        size_t end = (size_t)(display_text_skip(text + fitting, 1) - text);
        char after = text[end];
        text[end] = '\0';
        bool fits = advance(canvas, text) <= room;
        text[end] = after;
        if (!fits)
            return words > 0 ? words : fitting > 0 ? fitting : end;
        fitting = end;
        words = after == ' ' ? end : words;
    }
    return fitting;
}

void canvas_wrap(struct canvas *canvas, struct font font, double room, size_t most, const char *text,
                 struct texts *lines)
{
    char *words = display_text_prepare(text, canvas->ascii_only);
    use_font(canvas, font);
    char *line = words;
    for (; most > 1 && *line && advance(canvas, line) > room; most--) {
        size_t bytes = fitting_bytes(canvas, line, room);
        *ARRAY_PUSH(lines) = text_format("%.*s", (int)bytes, line);
        line += bytes + strspn(line + bytes, " ");
    }
    if (*line || line == words)
        texts_add(lines, line);
    free(words);
}
