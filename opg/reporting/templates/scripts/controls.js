// Binds keys and controls to the editor, and starts the page. report_keys.html lists the keys.

const tick = (finding) => edit((chart) => toggleTick(chart, chosen, finding));
const doubt = (findings) => edit((chart) => toggleUnsure(chart, chosen, findings));
const shift = (direction) => edit((chart) => shiftRun(chart, chosen, direction));
const nextMark = (direction) => chooseMark(direction) || say("No site is marked.");
const move = (step) =>
  choose(
    (Math.abs(step) > 1
      ? SITES[SITES.indexOf(chosen) + step]
      : archOf(chosen)[archOf(chosen).indexOf(chosen) + step]) ?? chosen,
  );

function take(reader) {
  const review = dispute?.reviews[reader];
  if (review && edit((chart) => takeFindings(chart, chosen, review))) chooseMark(1);
}

// These may be held down.
const REPEATING_KEYS = {
  arrowleft: () => move(-1),
  arrowright: () => move(1),
  arrowup: () => move(-16),
  arrowdown: () => move(16),
  "+": () => zoomBy(1.5),
  "=": () => zoomBy(1.5),
  "-": () => zoomBy(1 / 1.5),
  q: () => stepTone("brightness", -1),
  w: () => stepTone("brightness", 1),
  "shift q": () => stepTone("contrast", -1),
  "shift w": () => stepTone("contrast", 1),
};

// These act once a press: a held Enter must not finish studies that nobody saw.
const KEYS = {
  ...Object.fromEntries(
    FINDINGS.flatMap((finding, place) => [
      [place + 1, () => tick(finding)],
      [`shift ${place + 1}`, () => doubt([finding])],
    ]),
  ),
  enter: finish,
  " ": () => nextMark(1),
  "shift  ": () => nextMark(-1),
  "shift arrowleft": () => shift(-1),
  "shift arrowright": () => shift(1),
  r: () => byId("number").focus(),
  u: () => doubt(FINDINGS),
  a: () => take(0),
  s: () => take(1),
  d: () => take(2),
  z: undo,
  y: redo,
  "control z": undo,
  "control y": redo,
  "control shift z": redo,
  b: toggleBare,
  0: resetView,
  n: () => go("next"),
  p: () => go("previous"),
  l: () => go("list"),
  "?": () => byId("keys").showModal(),
};

const BUTTONS = {
  save: () => download(work),
  previous: KEYS.p,
  next: KEYS.n,
  help: KEYS["?"],
  bare: toggleBare,
  fit: resetView,
  "next-mark": () => nextMark(1),
  unsure: KEYS.u,
  "shift-left": () => shift(-1),
  "shift-right": () => shift(1),
  undo,
  redo,
  finish,
};

// Digits go by their place on the keyboard, and so do letters in a script other than Latin.
function keyName(event) {
  const byPlace =
    event.code.match(/^Digit([0-6])$/) ??
    (/^\P{ASCII}$/u.test(event.key) ? event.code.match(/^Key(.)$/) : null);
  const key = (byPlace?.[1] ?? event.key).toLowerCase();
  const needsShift = "+=?".includes(key) || key === "0";
  return [
    (event.ctrlKey || event.metaKey) && "control",
    event.shiftKey && !needsShift && "shift",
    key,
  ]
    .filter(Boolean)
    .join(" ");
}

// A control that was reached with Tab keeps its own keys.
function belongsToControl({ target, key }) {
  if (byId("keys").open || target.matches("select, #reader, #number")) return true;
  if (target.matches("[type=range]")) return key.startsWith("Arrow");
  return target.matches("a, input, button:not(.site)") && (key === " " || key === "Enter");
}

function onKey(event) {
  if (event.key === "Escape" && !byId("keys").open) return focusChart();
  if (event.altKey || belongsToControl(event)) return;
  const name = keyName(event);
  const action = REPEATING_KEYS[name] ?? KEYS[name];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || name in REPEATING_KEYS) action();
}

function focusChart() {
  byId(`site-${chosen}`).focus({ preventScroll: true });
}

function bindControls() {
  for (const [id, action] of Object.entries(BUTTONS)) byId(id)?.addEventListener("click", action);
  for (const fdi of SITES) byId(`site-${fdi}`).addEventListener("click", () => choose(fdi));
  all(".take").forEach((button, reader) => button.addEventListener("click", () => take(reader)));
  for (const row of all("#detail [data-finding]")) {
    row.querySelector("input").addEventListener("change", () => tick(row.dataset.finding));
    row.querySelector(".unsure").addEventListener("click", () => doubt([row.dataset.finding]));
  }
  byId("reviewed").addEventListener("change", ({ target }) =>
    edit((chart) => setFinished(chart, target.checked)),
  );
  byId("renumber").addEventListener("submit", (event) => {
    event.preventDefault();
    edit((chart) => renumber(chart, chosen, byId("number").value));
    byId("number").value = "";
    focusChart();
  });
  byId("notation").addEventListener("change", () => choose(chosen));
  byId("reader")?.addEventListener(
    "keydown",
    ({ key }) => key === "Enter" && setTimeout(focusChart),
  );
  watchPointer(
    (index) => index >= 0 && choose(work.chart[`number ${index}`] ?? OBJECTS[index].fdi),
  );
  addEventListener("keydown", onKey);
  // After a click, the keys belong to the chart again.
  addEventListener(
    "pointerup",
    ({ target }) => target.closest("select, #reader, #number, dialog") || setTimeout(focusChart),
  );
  byId("keys").addEventListener("close", focusChart);
  addEventListener("beforeunload", (event) => store.isSafe || event.preventDefault());
}

work = store.start();
startViewer();
bindControls();
choose(SITES.find((fdi) => markAt(work.chart, fdi)) ?? SITES[0]);
byId("previous").hidden = byId("next").hidden = !server && placeInQueue < 0;
