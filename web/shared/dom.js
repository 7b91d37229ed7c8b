// Making and finding elements. Text always goes in as text, never as markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * Makes an element. A function is a listener ({ click: f }); null, undefined and false leave an attribute or
 * a child out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null | undefined | ((event: any) => void)>} attributes
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== false && value != null) made.setAttribute(name, value === true ? "" : String(value));
  }
  fill(made, ...children);
  return made;
}

/**
 * Replaces an element's children.
 * @param {Element} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.filter((child) => child !== false && child != null));
}

/**
 * An element that the page's body.html has.
 * @param {string} id
 */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** The JSON that the page was written with. */
export function pageData() {
  return JSON.parse(byId("page-data").textContent ?? "");
}

/**
 * A headline figure, for a container of class "tiles".
 * @param {string} label
 * @param {string} value
 * @param {Child} [note]
 * @param {Child} [badge]
 */
export function tile(label, value, note, badge) {
  return element(
    "div",
    { class: "card tile", "data-label": label },
    element("div", { class: "tile-label" }, label),
    element("div", { class: "tile-value" }, value),
    note ? element("div", { class: "tile-note" }, note) : null,
    badge,
  );
}

/** @param {string} colour any CSS colour, such as "var(--series-0)" */
export function swatch(colour) {
  return element("span", { class: "swatch", style: `background: ${colour}` });
}
