"""The modules of web/shared/, called within a report."""

import pytest
from selenium.webdriver import Keys

from support.browser import Page
from support.csvjob import loop, write_job
from support.programs import replay

pytestmark = pytest.mark.usefixtures("each_browser")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    job = write_job(tmp_path_factory.mktemp("shared"), [loop(10 * i, CPI=1.0) for i in range(1, 9)])
    replay(job, "--format", "report", "-o", job / "job.html")
    return job / "job.html"


def call(page, module, body):
    """Runs statements that have a shared module as `m`, and returns their result."""
    script = f"""const script = document.createElement("script");
        window.done = arguments[1];
        script.type = "module";
        script.textContent = `import * as m from "shared/{module}.js"; done((() => {{${{arguments[0]}}}})())`;
        document.head.append(script);"""
    return page.driver.execute_async_script(script, body)


def test_back_undoes_one_change_or_one_gesture(report):
    page = Page(report)
    page.run("performance.now = () => 0")
    call(
        page,
        "url",
        "m.writeUrl({a: 1}); m.writeUrl({a: 1}); for (const b of [1, 2, 3]) m.writeUrl({b}, {gesture: 'b'})",
    )
    assert page.fragment() == {"a": "1", "b": "3"}
    page.back()
    assert page.fragment() == {"a": "1"}
    page.back()
    assert page.driver.current_url == page.url
    page.assert_clean()


def test_a_page_inherits_no_history_from_the_tests_before_it(report):
    page = Page(report)
    page.find("#theme").click()
    page.run("for (let i = 0; i < 50; i++) history.pushState(null, '', `#old=${i}`)")
    page = Page(report)
    call(page, "url", "m.writeUrl({a: 1}); m.writeUrl({a: 2})")
    page.back()
    page.back()
    assert page.driver.current_url == page.url


def test_figures_are_rounded_as_printf_rounds_them(report):
    values = [312.5, 313.5, 100.5, 12.25, 12.75, 1.125, 1.005, 2.675, 0.5, 2.5, -10.25, 47.0]
    got = call(Page(report), "format", f"return {values}.map((v) => [0, 1, 2].map((d) => m.fixed(v, d)))")
    assert got == [[f"{value:.{decimals}f}" for decimals in (0, 1, 2)] for value in values]
    got = call(
        Page(report), "format", "return [312.5, 12250, 999.5, 0.03604, 0, 47].map((v) => m.quantity(v, 'W'))"
    )
    assert got == ["312 W", "12.2 kW", "1.00 kW", "0.036 W", "0 W", "47 W"]


def test_a_page_keeps_the_width_that_its_charts_were_drawn_for_however_long_it_is(report):
    page = Page(report, height=400)
    width = "return document.body.clientWidth"
    while_long = page.run(width)
    page.run("document.querySelector('main').hidden = true")
    assert page.run(width) == while_long


def test_a_notice_stays_in_view_on_a_phone_until_it_is_closed(report):
    page = Page(report, width=390, height=500)
    show = "m.setNotice('test', 'Look <b>here</b>', {closable: true})"
    call(page, "notices", show)
    assert page.notices() == {"test": "Look <b>here</b>"}
    for y in (0, 300, 10**6):
        page.run(f"scrollTo(0, {y})")
        assert page.in_view('[data-notice="test"]')
    assert not page.scrolls_sideways()
    page.find('[data-notice="test"] button').click()
    call(page, "notices", show)
    assert page.notices() == {}
    assert not page.has_focus("body")


def test_scrolling_and_escape_dismiss_the_tooltip(report):
    page = Page(report, height=400)
    for dismiss in (lambda: page.run("scrollBy(0, 50)"), lambda: page.keys(Keys.ESCAPE)):
        call(page, "tooltip", "m.showTooltip(9, 9, 'text')")
        page.next_frame()
        assert page.find("#tooltip").is_displayed()
        dismiss()
        page.wait(lambda: not page.find("#tooltip").is_displayed())


def test_the_focus_survives_a_redraw_or_goes_to_what_took_its_place(report):
    script = """const box = document.body.appendChild(document.createElement("div"));
        const draw = (names) => (box.innerHTML = names.replace(/./g, "<button data-focus=$&>$&</button>"));
        draw("abc");
        box.children[1].focus();
        return ["xyzb", "xyzw", "xy"].map((names) => {
            m.keepFocus(() => draw(names));
            return document.activeElement.textContent;
        })"""
    assert call(Page(report), "focus", script) == ["b", "w", "y"]


def test_an_uncaught_error_and_a_refused_request_are_noticed(report):
    for fault in ("setTimeout(() => missing())", "fetch('http://127.0.0.1/').catch(() => {})"):
        page = Page(report)
        call(page, "dom", fault)
        assert page.wait(page.errors)
