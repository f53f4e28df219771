// How the worker is doing: its health, its size, the charts and recent rejects.

import { get } from "./api.js";
import { Chart } from "./chart.js";
import { byId, draw, html } from "./dom.js";
import { clock, count, duration } from "./format.js";

const SAMPLES_KEPT = 300;
const REJECTS_SHOWN = 10;

const charts = [
  new Chart({
    title: "Throughput",
    unit: "a second",
    series: {
      events_per_second: "events in",
      lists_per_second: "lists out",
      rejects_per_second: "rejects",
    },
    format: count,
    floor: 20,
  }),
  new Chart({
    title: "Lag",
    unit: "waiting",
    series: { input_lag: "inputs", pending: "lists", replica_lag: "facts" },
    format: count,
    floor: 20,
  }),
  new Chart({
    title: "Freshness",
    unit: "event to list",
    series: { latency_p50_seconds: "median", latency_p99_seconds: "99th percentile" },
    format: duration,
    floor: 0.02,
  }),
];
byId("charts").append(...charts.map((chart) => chart.element));

let samples = [];

/** The worker's status, once shown; null if it does not answer. */
export async function refreshWorker() {
  let status;
  try {
    status = await get("stats", { since: samples.at(-1)?.at ?? 0 });
  } catch (error) {
    showHealth("bad", error.status ? error.message : "No answer from the worker");
    return null;
  }
  if (status.unhealthy) showHealth("bad", `Stuck: ${status.unhealthy}`);
  else if (status.unready) showHealth("warning", `Not ready: ${status.unready}`);
  else showHealth("good", "Live");

  document.body.classList.toggle("demo", status.demo);
  byId("label").hidden = !status.label;
  byId("label").textContent = status.label;
  byId("mode").textContent = `${status.mode} mode, ${status.ranker} ranker`;
  draw(byId("counts"), status.state, counts);
  draw(byId("rejects"), status.rejects.slice(0, REJECTS_SHOWN), (rejects) =>
    rejects.map(rejectRow),
  );
  samples = [...samples, ...status.history].slice(-SAMPLES_KEPT);
  for (const chart of charts) chart.show(samples);
  return status;
}

function showHealth(tone, text) {
  byId("health").className = tone;
  draw(byId("health"), text, () => [text]);
}

const counts = (state) =>
  ["users", "items", "bookmarks", "tags", "follows"].map((name) =>
    html("div", {}, html("dd", {}, count(state[name])), html("dt", {}, name)),
  );

const rejectRow = ({ at, source, reason, excerpt }) =>
  html(
    "li",
    {},
    html("span", { class: "muted" }, `${clock(at)} · ${source}`),
    html("strong", {}, reason),
    html("code", {}, excerpt),
  );
