// A served page's requests, and the notice that says what is wrong with them, since when and what to do.
import { element } from "shared/dom.js";
import { setNotice } from "shared/notices.js";

/** @import { Status } from "shared/live.js" */

const HUNG_MS = 3000;
/** A tunnel that was cut never answers, so a request is given up for a new one. */
const GIVE_UP_MS = 15000;
const RETRY_MS = 1500;

/** @typedef {"hung" | "unreachable" | "refused" | "failed"} Fault */

/** @type {Record<Fault, { badge: string, notice: (since: string, detail: string) => string }>} */
const FAULTS = {
  hung: {
    badge: "No answer",
    notice: (since) =>
      `The server has not answered since ${since}, so this page is out of date. ` +
      "See whether earviz-replay is suspended or the SSH tunnel hangs. The page keeps trying.",
  },
  unreachable: {
    badge: "Disconnected",
    notice: (since) =>
      `The server has been out of reach since ${since}, so this page is out of date. ` +
      "Start earviz-replay --serve or the SSH tunnel again. The page keeps trying.",
  },
  refused: {
    badge: "Refused",
    notice: (since) =>
      `The server has a new token, as after a restart, so this page is as of ${since}. ` +
      "Open the URL that it printed. With --token-file, pages outlast a restart.",
  },
  failed: {
    badge: "Out of date",
    notice: (since, detail) => `Nothing new since ${since}. ${detail} The page keeps trying.`,
  },
};

/** An answer whose status is not 200. */
class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} text
   */
  constructor(status, text) {
    super(text.trim().slice(0, 300) || `The server answered with status ${status}.`);
    this.status = status;
  }
}

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @param {number} time */
export const timeOfDay = (time) =>
  new Date(time).toLocaleString(
    "sv-SE",
    new Date(time).toDateString() === new Date().toDateString() ? { timeStyle: "medium" } : {},
  );

/**
 * The address of the list, or of a job's dashboard.
 * @param {string} [job]
 */
export function pageAddress(job) {
  const token = new URLSearchParams(location.search).get("token") ?? "";
  return `./?${new URLSearchParams({ token, ...(job && { job }) })}`;
}

/**
 * The answer as JSON. The page's own parameters, which name its token and job, go with every request.
 * @param {string} path
 * @param {string[][]} parameters
 * @param {AbortSignal} signal
 */
export async function ask(path, parameters, signal) {
  const query = new URLSearchParams([...new URLSearchParams(location.search), ...parameters]);
  const response = await fetch(`${path}?${query}`, { signal });
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response.json();
}

/**
 * @param {unknown} error
 * @returns {Fault}
 */
function faultOf(error) {
  if (error instanceof Refusal) return error.status === 403 ? "refused" : "failed";
  if (error instanceof SyntaxError) return "failed";
  return error instanceof TypeError ? "unreachable" : "hung";
}

export class Connection {
  /** @type {Fault | null} */
  fault = null;
  #answeredAt = Date.now();

  /** @param {() => void} onChange called when a fault begins or changes */
  constructor(onChange) {
    this.onChange = onChange;
  }

  /**
   * @param {Fault | null} fault
   * @param {string} [detail]
   */
  #setFault(fault, detail = "") {
    const changed = fault !== this.fault;
    this.fault = fault;
    setNotice("connection", fault && FAULTS[fault].notice(timeOfDay(this.#answeredAt), detail));
    if (changed && fault) this.onChange();
  }

  /**
   * Asks for something that is answered at once. Null after a fault and a pause.
   * @param {string} path
   * @param {string[][]} parameters
   */
  async poll(path, parameters = []) {
    const watchdog = setTimeout(() => this.#setFault("hung"), HUNG_MS);
    try {
      const answer = await ask(path, parameters, AbortSignal.timeout(GIVE_UP_MS));
      this.#answeredAt = Date.now();
      this.#setFault(null);
      return answer;
    } catch (error) {
      clearTimeout(watchdog);
      this.#setFault(faultOf(error), error instanceof Refusal ? error.message : "The answer was garbled.");
      await pause(RETRY_MS);
      return null;
    } finally {
      clearTimeout(watchdog);
    }
  }

  /** Null while all is well. */
  badge() {
    return this.fault && element("span", { class: "badge warning" }, FAULTS[this.fault].badge);
  }
}

/** @param {Status} status */
export function stateBadge({ state, quiet }) {
  const [text, kind] = {
    running: quiet > 0 ? [`Live · ${quiet} quiet`, "warning"] : ["Live", "good"],
    "between-steps": ["No step running", ""],
    silent: ["Silent", "warning"],
    finished: ["Finished", ""],
    snapshot: ["Snapshot", ""],
  }[state];
  return element("span", { class: `badge ${kind}` }, text);
}
