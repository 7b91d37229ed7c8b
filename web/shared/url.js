// The view, kept in the URL's fragment so that a reload or a copied link restores it, and Back undoes a change.
import { setNotice } from "shared/notices.js";

/** Changes of one gesture that follow each other so closely are one step of the history. */
const GESTURE_PAUSE_MS = 1000;

let lastChange = { gesture: "", time: 0 };
addEventListener("popstate", () => (lastChange = { gesture: "", time: 0 }));

/** What the URL holds now. */
export function readUrl() {
  return new URLSearchParams(location.hash.slice(1));
}

/**
 * Sets some keys and keeps the others, as a new step of the history. Null and undefined remove a key.
 * @param {Record<string, string | number | null | undefined>} changes
 * @param {object} [options]
 * @param {string} [options.gesture] names a run of small changes, such as a held key, that Back undoes at once
 * @param {boolean} [options.replace] amends the present step, for a change that the user did not make
 */
export function writeUrl(changes, { gesture = "", replace = false } = {}) {
  const state = readUrl();
  for (const [key, value] of Object.entries(changes)) {
    if (value == null) state.delete(key);
    else state.set(key, String(value));
  }
  if (state.toString() === readUrl().toString()) return;
  const url = new URL(location.href);
  url.hash = state.toString().replaceAll("%2C", ",").replaceAll("%3A", ":");
  const time = performance.now();
  const continues = gesture && gesture === lastChange.gesture && time - lastChange.time < GESTURE_PAUSE_MS;
  if (replace || continues) history.replaceState(null, "", url);
  else history.pushState(null, "", url);
  if (!replace) lastChange = { gesture, time };
}

/**
 * Calls back after Back or Forward, and when the user edits the fragment or follows a link to another one;
 * writeUrl does not.
 * @param {() => void} listener
 */
export function onUrlChange(listener) {
  addEventListener("hashchange", listener);
}

/**
 * Says what the URL names and the page lacks. Call it at every drawing: an empty list takes the notice away.
 * @param {(string | false | null | undefined)[]} things such as "node cn99"; what is not text is left out
 */
export function sayLacking(things) {
  const named = things.filter((thing) => typeof thing === "string");
  const list = new Intl.ListFormat("en-GB").format(named);
  setNotice("lacking", named.length > 0 && `The link names ${list}, which this page does not have.`, {
    closable: true,
  });
}
