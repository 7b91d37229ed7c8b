"""The job report in a browser, worked as a user works it."""

from pathlib import Path

from selenium.webdriver import ActionChains

from support.browser import Page
from support.programs import replay


def write_report(source, *options):
    path = Path(source).with_suffix(".html")
    replay(source, "--format", "report", "-o", path, *options)
    return path


class Dashboard(Page):
    """Places are shares of a surface's width and height, from its top left."""

    def __init__(self, where, fragment="", ready=".tile", **keywords):
        super().__init__(where, fragment, **keywords)
        self.find(ready)

    def tile(self, label):
        return self.text(f'.tile[data-label="{label}"] .tile-value')

    def _point(self, actions, surface, x, y):
        self.wait(lambda: not self.all('[aria-busy="true"]'))
        script = """const [surface, x, y] = arguments;
            surface.scrollIntoView({block: "center"});
            const {left, top, width, height} = surface.getBoundingClientRect();
            return [left + x * width, Math.round(top) + y * height].map(Math.floor)"""
        left, top = self.run(script, self.find(surface), x, y)
        pointer = actions.w3c_actions.pointer_action
        # A pointer that is there already would not move.
        pointer.move_to_location(left + 1, top)
        pointer.move_to_location(left, top)
        return pointer

    def hover(self, surface, x, y=0.5):
        """The lines of the tooltip, each with single spaces."""
        actions = ActionChains(self.driver, duration=0)
        self._point(actions, surface, x, y)
        actions.perform()
        return self.tooltip()

    def tooltip(self):
        return [" ".join(line.split()) for line in self.texts("#tooltip:not([hidden]) > *")]

    def click(self, surface, x, y=0.5):
        actions = ActionChains(self.driver, duration=0)
        self._point(actions, surface, x, y).click()
        actions.perform()

    def double_click(self, surface, x, y=0.5):
        """The second click is made up: a driver waits for the first one's redraw, at times too long."""
        self.click(surface, x, y)
        script = """for (const type of ["mousedown", "click", "dblclick"])
            arguments[0].dispatchEvent(new MouseEvent(type, {detail: 2, bubbles: true}))"""
        self.run(script, self.find(surface))

    def drag(self, surface, from_x, to_x):
        actions = ActionChains(self.driver, duration=0)
        self._point(actions, surface, from_x, 0.5).pointer_down()
        self._point(actions, surface, to_x, 0.5).pointer_up()
        actions.perform()

    def colour(self, metric, x, y):
        """The red, green, blue and alpha of a place in a heatmap's first block."""
        script = """const [canvas, x, y] = arguments, copy = new OffscreenCanvas(1, 1).getContext('2d');
            copy.drawImage(canvas, -Math.floor(x * canvas.width), -Math.floor(y * canvas.height));
            return [...copy.getImageData(0, 0, 1, 1).data]"""
        return self.run(script, self.find(f'[data-metric="{metric}"] .heatmap canvas'), x, y)


def heatmap(metric):
    return f'[data-metric="{metric}"] .heatmap .surface'


def chart(metric):
    return f'[data-metric="{metric}"] .chart .surface'
