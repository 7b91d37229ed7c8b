"""What the tests of the fleet page do with it."""

from selenium.webdriver import ActionChains

from support.fleets import by_id


def node(page, result, job):
    return page.find(f'.node[data-key="c{by_id(result)[job]["cluster"]}"] .body')


def expect_lines(page, count):
    page.wait(lambda: page.run("return document.getElementById('lines').dataset.drawn") == str(count))
    assert page.text("#plot-count").startswith(f"{count:,} of")


def drag(page, axis, start, end):
    """Along an axis, between two places from 0 at its foot to 1 at its head."""
    track = page.find(f'.axis[data-name="{axis}"] .overlay')
    height = track.rect["height"]
    chain = ActionChains(page.driver, duration=0).move_to_element_with_offset(
        track, 0, int((0.5 - start) * height)
    )
    chain.click_and_hold().move_by_offset(0, int((start - end) * height)).release().perform()
