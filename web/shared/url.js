// The view, kept in the URL's fragment so that a reload or a copied link restores it.

/** What the URL holds now. */
export function readUrl() {
  return new URLSearchParams(location.hash.slice(1));
}

/**
 * Sets some keys and keeps the others, without adding to the history. Null and undefined remove a key.
 * @param {Record<string, string | number | null | undefined>} changes
 */
export function writeUrl(changes) {
  const state = readUrl();
  for (const [key, value] of Object.entries(changes)) {
    if (value == null) state.delete(key);
    else state.set(key, String(value));
  }
  const url = new URL(location.href);
  url.hash = state.toString().replaceAll("%2C", ",");
  if (url.href !== location.href) history.replaceState(null, "", url);
}

/**
 * Calls back when the user edits the fragment or follows a link to another one; writeUrl does not.
 * @param {() => void} listener
 */
export function onUrlChange(listener) {
  addEventListener("hashchange", listener);
}
