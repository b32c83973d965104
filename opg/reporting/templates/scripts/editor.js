// The page's state, and the one way in which it changes: edit, draw, save.

let work; // { chart, history }. It is replaced at each change, and never altered.
let undone = []; // The steps that can be redone.
let chosen;

function draw() {
  for (const fdi of SITES) drawSite(work.chart, fdi, fdi === chosen);
  drawOutlines(work.chart, chosen);
  drawDetail(work.chart, chosen);
  drawSummary(work.chart);
  byId("undo").disabled = !work.history.length;
  byId("redo").disabled = !undone.length;
}

function choose(fdi) {
  chosen = fdi;
  draw();
  lookAtSite(work.chart, fdi);
  byId(`site-${fdi}`).focus({ preventScroll: true });
}

function chooseMark(direction) {
  const order = direction > 0 ? SITES : [...SITES].reverse();
  const after = order.indexOf(chosen) + 1;
  const next = [...order.slice(after), ...order.slice(0, after)].find((fdi) =>
    markAt(work.chart, fdi),
  );
  if (next) choose(next);
  return Boolean(next);
}

// The work with `chart` as one further step, if that is a change.
function withStep(before, chart, { text = "A change.", site = chosen } = {}) {
  const changes = changesBetween(before.chart, chart);
  if (!Object.keys(changes).length) return before;
  return { chart, history: [...before.history, { text, site, changes }].slice(-MAX_STEPS) };
}

function replaceWork(next) {
  [work, undone] = [next, []];
  draw();
}

// Runs `change` on a copy of the chart, and gives whether the chart took it.
function edit(change) {
  const chart = { ...work.chart };
  try {
    if (store.fault) throw new Refusal(store.fault);
    const done = change(chart);
    if (dispute)
      for (const fdi of SITES) chart[`settled ${fdi}`] ||= !sameAtSite(chart, work.chart, fdi);
    const next = withStep(work, chart, done);
    say(done.text, Boolean(done.warns));
    if (next === work) return true;
    replaceWork(next);
    store.save();
    if (done.choose) choose(done.choose);
    return true;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    say(error.message, true);
    draw();
    return false;
  }
}

function undo() {
  const step = work.history.at(-1);
  if (!step || store.fault) return;
  undone.push(step);
  retrace(step, 0, work.history.slice(0, -1));
}

function redo() {
  const step = store.fault ? null : undone.pop();
  if (step) retrace(step, 1, [...work.history, step]);
}

function retrace(step, side, history) {
  work = { chart: withChanges(work.chart, step.changes, side), history };
  store.save();
  choose(step.site);
  say(`${side ? "Redone" : "Undone"}: ${step.text}`);
}

function finish() {
  if (!edit((chart) => setFinished(chart, true))) return;
  if (server) go("unfinished");
  else download(work);
}
