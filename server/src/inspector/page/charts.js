// The server keeps only totals. The history is here, and begins when the page opens.

import { html, svg } from "./dom.js";

/** The seconds that a chart shows, and the least between two of its points. */
const SPAN = 60;
const STEP = 0.9;

/** @typedef {Record<"at" | "median" | "p99" | "players" | "rooms" | "sent" | "received", number>} Sample */
/** @typedef {{ title: string, unit: string, lines: (keyof Sample)[] }} Chart */

/** @type {Chart[]} */
const CHARTS = [
  { title: "Tick time", unit: " ms", lines: ["median", "p99"] },
  { title: "Players", unit: "", lines: ["players", "rooms"] },
  { title: "Traffic", unit: " kB/s", lines: ["sent", "received"] },
];
const COLOURS = ["first", "second"];
const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export class Charts {
  /** @type {Sample[]} */
  #samples = [];
  /** @type {Counters | null} */
  #last = null;

  /** @param {Counters} now */
  record(now) {
    if (this.#last === null || now.uptime < this.#last.uptime) {
      [this.#samples, this.#last] = [[], now]; // The first look at this run of the server.
    } else if (now.uptime - this.#last.uptime >= STEP) {
      this.#samples = [...this.#samples.filter(({ at }) => at > now.uptime - SPAN), sample(this.#last, now)];
      this.#last = now;
    }
  }

  view() {
    return CHARTS.map((chart) => draw(chart, this.#samples));
  }
}

/** @type {(before: Counters, now: Counters) => Sample} */
function sample(before, now) {
  const earlier = new Map(before.tick_times);
  const ticks = now.tick_times.map(([end, count]) => ({ end, count: count - (earlier.get(end) ?? 0) }));
  const total = ticks.reduce((sum, { count }) => sum + count, 0);
  /** @param {number} share */
  const quantile = (share) => {
    let seen = 0;
    return ticks.find(({ count }) => (seen += count) >= Math.max(1, total * share))?.end ?? 0;
  };
  /** @param {"bytes_in" | "bytes_out"} total */
  const rate = (total) => (now[total] - before[total]) / 1000 / (now.uptime - before.uptime);
  const { uptime: at, players, rooms } = now;
  return { at, players, rooms, median: quantile(0.5), p99: quantile(0.99), sent: rate("bytes_out"), received: rate("bytes_in") };
}

/** @type {(chart: Chart, samples: Sample[]) => Element} */
function draw({ title, unit, lines }, samples) {
  const latest = samples.at(-1);
  const top = roundUp(Math.max(0, ...samples.flatMap((sample) => lines.map((line) => sample[line]))));
  /** @param {Sample} sample */
  const x = ({ at }) => SPAN - ((latest?.at ?? at) - at);
  const legend = lines.map((line, index) =>
    html("span")({ class: COLOURS[index] ?? "" }, `${line} `, html("b")({}, latest ? digits.format(latest[line]) : "–"), unit));
  const curves = lines.map((line, index) => {
    const points = samples.map((sample) => `${x(sample)},${1 - sample[line] / top}`).join(" ");
    const area = samples[0] ? `${x(samples[0])},1 ${points} ${SPAN},1` : "";
    return svg("g")({ class: COLOURS[index] ?? "" }, svg("polygon")({ points: area }), svg("polyline")({ points }));
  });
  const grid = svg("path")({ class: "grid", d: `M0,0H${SPAN}M0,0.5H${SPAN}M0,1H${SPAN}` });
  return html("section")({},
    html("div")({ class: "spread" }, html("h2")({}, title), ...legend),
    html("p")({ class: "axis" }, digits.format(top) + unit),
    svg("svg")({ class: "plot", viewBox: `0 0 ${SPAN} 1`, preserveAspectRatio: "none", role: "img", "aria-label": title }, grid, ...curves),
    html("p")({ class: "axis spread" }, html("span")({}, `${SPAN} s ago`), html("span")({}, "now")));
}

/** The first of 1, 2, 5, 10, 20 and so on, at any scale, that is above `value`. @param {number} value */
function roundUp(value) {
  const scale = 10 ** Math.floor(Math.log10(value || 0.5));
  return scale * ([1, 2, 5].find((step) => step * scale > (value || 0.5)) ?? 10);
}
