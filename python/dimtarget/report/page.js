"use strict";
// Names reach the page only as text nodes and attribute values, never as markup.

const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("run").textContent);
const CHIPS_AT_ONCE = 120;
const state = { stop: 0, picture: run.pictures[0], selected: null, weakestFirst: false, chips: CHIPS_AT_ONCE };

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const whole = (n) => n.toLocaleString("en");
const count = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;
const percent = (p) => (p === undefined ? undefined : `${(100 * p).toFixed(0)}%`);
function rounded(x) {
  if (x === undefined) return x;
  if (x !== 0 && Math.abs(x) < 1e-3) return x.toExponential(1);
  return x.toLocaleString("en", { maximumSignificantDigits: 3 });
}

const expectedAt = (score) => run.pixels * 10 ** -score;
const passes = (score) => state.stop === 0 || score >= run.stops[state.stop];
const sameFrame = (a, b) => a.name === b.name && a.frame === b.frame;
const isChosen = (d) => state.selected && sameFrame(d, state.selected) && d.row === state.selected.row && d.col === state.selected.col;
const inChosenTrack = (track) => track.best.name === state.selected?.name && track.best.track === state.selected.track;
const placeOf = (d) => [d.name, d.frame || !d.name || run.trackCount ? `frame ${d.frame}` : ""].filter(Boolean).join(", ");
const chipOf = (d) => html("img", { class: "chip", src: d.chip, alt: "" });
const lastStop = Math.max(run.seen.findLastIndex((n) => n > 0), Math.min(10, run.stops.length - 1));

function showHeading() {
  document.title = `${run.title} - dimtarget`;
  byId("title").textContent = run.title;
  byId("about").textContent =
    `${count(run.frames, "frame")} · ${count(run.pixels, "valid pixel")} · dimtarget ${run.version}`;
  const omitted = [
    run.detections.length < run.seen[0] &&
      `Chips are kept for the strongest ${whole(run.detections.length)} of ${count(run.seen[0], "detection")}.`,
    run.tracks.length < run.trackCount &&
      `The strongest ${whole(run.tracks.length)} of ${count(run.trackCount, "track")} are listed.`,
    run.pictureStep > 1 && `One frame in ${whole(run.pictureStep)} is pictured.`,
  ].filter(Boolean);
  byId("omitted").hidden = !omitted.length;
  byId("omitted").textContent = `${omitted.join(" ")} The counts and the chart cover the whole run.`;
}

function showCounts() {
  const score = run.stops[state.stop];
  byId("score").textContent = score.toFixed(1);
  byId("pfa").textContent = `pfa ${score < 300 ? (10 ** -score).toExponential(1) : `1e-${score}`} per pixel and frame`;
  byId("seen").textContent = whole(run.seen[state.stop]);
  byId("expected").textContent = expectedAt(score) < 1e-3 ? "< 0.001" : rounded(expectedAt(score));
}

function showChart() {
  const [left, right, top, bottom] = [44, 388, 8, 184];
  const lowest = -2;
  const highest = Math.ceil(Math.log10(Math.max(run.seen[0], expectedAt(run.stops[0]), 2)));
  const x = (score) => left + ((right - left) * Math.log(score / run.stops[0])) / Math.log(run.stops[lastStop] / run.stops[0]);
  const y = (n) => bottom - ((bottom - top) * (Math.max(Math.log10(n), lowest) - lowest)) / (highest - lowest);
  const parts = [svg("text", { x: (left + right) / 2, y: 217, "text-anchor": "middle" }, "Score at least")];
  for (let power = lowest; power <= highest; power++) {
    const level = y(10 ** power);
    parts.push(
      svg("line", { x1: left, x2: right, y1: level, y2: level }),
      svg("text", { x: left - 6, y: level + 4, "text-anchor": "end" }, power > 3 ? `1e${power}` : rounded(10 ** power)),
    );
  }
  const stops = run.stops.slice(0, lastStop + 1);
  for (const score of [2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100, 200, 500, 1000]) {
    if (score < stops[0] - 1e-6 || score > stops.at(-1)) continue;
    parts.push(svg("text", { x: x(score), y: bottom + 15, "text-anchor": "middle" }, score));
  }
  const curve = (name, counts) => {
    const points = stops.map((score, i) => [x(score), y(counts[i])]);
    const end = points.findIndex(([, level]) => level >= bottom); // a curve stops where it leaves the chart
    return svg("polyline", { class: name, points: points.slice(0, end < 0 ? undefined : end + 1).join(" ") });
  };
  const cursor = x(run.stops[state.stop]);
  byId("chart").replaceChildren(
    ...parts,
    curve("expected", stops.map(expectedAt)),
    curve("seen", run.seen),
    svg("line", { class: "cursor", x1: cursor, x2: cursor, y1: top, y2: bottom }),
  );
}

function ringsOf(picture) {
  const chipped = [...run.detections, ...run.tracks.map((track) => track.best)].filter((d) => sameFrame(d, picture));
  return picture.rings.filter(([, , , score]) => passes(score)).map(([row, col, r, score]) => {
    const onclick = () => select(chipped.find((d) => d.row === row && d.col === col) ?? { ...picture, row, col, score });
    return svg("circle", { cx: col, cy: row, r, onclick }, svg("title", {}, `Score ${score.toFixed(1)}`));
  });
}

// The chosen track is drawn whole, and the others as far as the frame in view.
const trailOf = (track, view) =>
  track.path.filter(([frame]) => inChosenTrack(track) || frame <= view.frame).map(([, row, col]) => [col, row]);

function showFrame() {
  const { selected } = state;
  const view = state.picture ?? selected;
  if (!view) return;
  const [height, width] = view.shape;
  const box = { x: -0.5, y: -0.5, width, height };
  const paths = run.tracks
    .filter((track) => track.best.name === view.name && passes(track.best.score))
    .filter((track) => inChosenTrack(track) || (track.path[0][0] <= view.frame && view.frame <= track.path.at(-1)[0]))
    .map((track) => svg("polyline", { points: trailOf(track, view).join(" ") }));
  const parts = view.picture
    ? [svg("image", { ...box, href: view.picture, preserveAspectRatio: "none" }), svg("g", {}, ...paths, ...ringsOf(view))]
    : [svg("rect", box), ...paths];
  const notes = [view.unringed && `Left without a ring: the weakest ${count(view.unringed, "detection")} of this frame.`];
  if (selected && (sameFrame(selected, view) || view === nearestPicture(selected))) {
    const r = Math.max((selected.side ?? 21) * 0.6, width / 70);
    parts.push(svg("circle", { class: "chosen", cx: selected.col, cy: selected.row, r }));
    if (!view.picture || !sameFrame(selected, view)) notes.push("The selected detection's own frame is not pictured.");
  }
  byId("frame").setAttribute("viewBox", Object.values(box).join(" "));
  byId("frame").replaceChildren(...parts);
  byId("frame-name").textContent = placeOf(view);
  byId("frame-note").textContent = notes.filter(Boolean).join(" ");
  if (view.picture) byId("scrubber").value = run.pictures.indexOf(view);
}

function showSelection() {
  const d = state.selected;
  byId("selection").hidden = !d;
  if (!d) return;
  const verdict = run.tracks.find(inChosenTrack) ?? d;
  const facts = {
    Score: d.score.toFixed(1),
    Row: d.row.toFixed(2),
    Column: d.col.toFixed(2),
    "Position error": d.position_error?.toFixed(2),
    RA: d.ra?.toFixed(6),
    Dec: d.dec?.toFixed(6),
    Amplitude: rounded(d.amplitude),
    Flux: rounded(d.flux),
    Size: d.size?.toFixed(1),
    Track: d.track,
    Class: verdict.class || undefined,
    Probability: percent(verdict.probability),
    Flags: d.flags?.join(", ") || undefined,
    Chip: d.chip ? `${d.side} × ${d.side} px` : "not kept",
  };
  byId("selected-name").textContent = `Selected: ${placeOf(d)}`;
  byId("selected-chip").style.visibility = d.chip ? "" : "hidden";
  if (d.chip) byId("selected-chip").src = d.chip;
  byId("facts").replaceChildren(
    ...Object.entries(facts).flatMap(([name, value]) => (value === undefined ? [] : [html("dt", {}, name), html("dd", {}, value)])),
  );
}

function speedOf({ path }) {
  const [frames, rows, cols] = path.at(-1).map((value, axis) => value - path[0][axis]);
  return frames ? (Math.hypot(rows, cols) / frames).toFixed(2) : "";
}

const TRACK_COLUMNS = [
  { name: "Best chip", kind: "text", of: (track) => chipOf(track.best) },
  { name: "File", kind: "text", of: (track) => track.best.name || undefined },
  { name: "Track", of: (track) => track.best.track },
  { name: "Class", kind: "text", of: (track) => track.class },
  { name: "Probability", of: (track) => percent(track.probability) },
  { name: "Frames", of: (track) => `${track.path[0][0]} to ${track.path.at(-1)[0]}` },
  { name: "Detections", of: (track) => whole(track.count) },
  { name: "Pixels a frame", of: speedOf },
  { name: "Best score", of: (track) => track.best.score.toFixed(1) },
].filter((column) => run.tracks.some((track) => column.of(track) !== undefined));

const trackRows = run.tracks.map((track) =>
  html(
    "tr",
    { tabindex: 0, onclick: () => reveal(track.best), onkeydown: (event) => event.key === "Enter" && reveal(track.best) },
    ...TRACK_COLUMNS.map(({ kind = "", of }) => html("td", { class: kind }, of(track) ?? "")),
  ),
);

function showTracks() {
  run.tracks.forEach((track, i) => {
    trackRows[i].hidden = !passes(track.best.score);
    trackRows[i].classList.toggle("chosen", inChosenTrack(track));
  });
  byId("track-count").textContent = `${whole(trackRows.filter((row) => !row.hidden).length)} of ${whole(run.trackCount)}`;
}

function showChips() {
  const passing = run.detections.filter((d) => passes(d.score));
  if (state.weakestFirst) passing.reverse();
  const shown = passing.slice(0, state.chips);
  byId("chips").replaceChildren(
    ...shown.map((d) =>
      html(
        "button",
        { class: isChosen(d) ? "chosen" : "", title: placeOf(d), onclick: () => reveal(d) },
        chipOf(d),
        html("b", {}, d.score.toFixed(1)),
        html("span", { class: "text quiet" }, d.track === undefined ? placeOf(d).split(/[\\/]/).at(-1) : `#${d.track} · frame ${d.frame}`),
      ),
    ),
  );
  const seen = run.seen[state.stop];
  byId("chip-count").textContent = seen ? `${whole(shown.length)} of ${whole(seen)}` : "none at this score";
  byId("order").textContent = state.weakestFirst ? "Weakest first" : "Strongest first";
  byId("more").hidden = shown.length === passing.length;
}

function nearestPicture(d) {
  const gap = (picture) => Math.abs(picture.frame - d.frame);
  return run.pictures.filter((picture) => picture.name === d.name).sort((a, b) => gap(a) - gap(b))[0];
}

function update(changes) {
  Object.assign(state, changes);
  for (const show of [showCounts, showChart, showFrame, showSelection, showTracks, showChips]) show();
}

const select = (d) => update({ selected: d, picture: nearestPicture(d) });

function reveal(d) {
  select(d);
  document.querySelector(".viewer").scrollIntoView({ block: "nearest" });
}

showHeading();
byId("track-list").hidden = !run.tracks.length;
byId("track-head").append(...TRACK_COLUMNS.map(({ name, kind = "" }) => html("th", { class: kind }, name)));
byId("tracks").append(...trackRows);
byId("slider").max = lastStop;
byId("slider").oninput = (event) => update({ stop: event.target.valueAsNumber, chips: CHIPS_AT_ONCE });
byId("scrubber").max = run.pictures.length - 1;
byId("scrubber").hidden = run.pictures.length < 2;
byId("scrubber").oninput = (event) => update({ picture: run.pictures[event.target.valueAsNumber] });
byId("order").onclick = () => update({ weakestFirst: !state.weakestFirst });
byId("more").onclick = () => update({ chips: state.chips + CHIPS_AT_ONCE });
if (run.detections.length) select(run.detections[0]);
else update({});
