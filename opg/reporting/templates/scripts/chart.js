// The chart that a reader edits: one flat object, so that any change is a list of keys.
//   "tick 36 implant", "unsure 36 implant"   true or false
//   "number 4"     the FDI number of the model's object 4, or null if it was removed
//   "settled 36"   whether the settling reader has decided the site
//   "reviewed"     whether the reader has finished

const data = JSON.parse(byId("data").textContent);
const { model, server } = data; // The first is null when it is hidden, and the second on disk.
const dispute = server?.dispute;
const OBJECTS = model?.objects ?? [];
const MARKS = dispute?.marks ?? model?.marks ?? {}; // Why to check a site, by FDI number.
const TITLES = Object.fromEntries(data.titles);
const FINDINGS = Object.keys(TITLES);
const SITES = all(".site").map((button) => Number(button.dataset.site)); // As they are drawn.

const nameOf = (fdi) => data.names[fdi][byId("notation").value];
const archOf = (fdi) => SITES.filter((site) => site < 30 === fdi < 30);
const isTicked = (chart, fdi, finding) => chart[`tick ${fdi} ${finding}`];
const isUnsure = (chart, fdi, finding) => chart[`unsure ${fdi} ${finding}`];
const holds = (chart, fdi, kind) =>
  kind === "implant" ? isTicked(chart, fdi, "implant") : !isTicked(chart, fdi, "missing");
const isGap = (chart, fdi) => !holds(chart, fdi, "tooth") && !holds(chart, fdi, "implant");
const isPontic = (chart, fdi) => Boolean(model?.pontics.includes(fdi)) && isGap(chart, fdi);
const objectsAt = (chart, fdi) =>
  [...OBJECTS.keys()].filter((index) => chart[`number ${index}`] === fdi);
const siteKeys = (fdi) =>
  FINDINGS.flatMap((finding) => [`tick ${fdi} ${finding}`, `unsure ${fdi} ${finding}`]);
const sameAtSite = (a, b, fdi) => siteKeys(fdi).every((key) => a[key] === b[key]);

function setCells(chart, cells) {
  for (const { fdi, finding, positive, unsure } of cells) {
    chart[`tick ${fdi} ${finding}`] = Boolean(positive);
    chart[`unsure ${fdi} ${finding}`] = Boolean(unsure);
  }
}

// An outline keeps a number only while the chart has such a tooth or implant.
function setNumber(chart, index, fdi) {
  chart[`number ${index}`] = fdi && holds(chart, fdi, OBJECTS[index].kind) ? fdi : null;
}

// Every tooth present, and nothing else.
function blankChart() {
  const chart = { reviewed: false };
  for (const fdi of SITES)
    for (const key of [...siteKeys(fdi), `settled ${fdi}`]) chart[key] = false;
  return chart;
}

function startingChart() {
  const chart = blankChart();
  setCells(chart, dispute?.findings ?? model?.findings ?? []);
  OBJECTS.forEach((found, index) => setNumber(chart, index, found.fdi));
  return chart;
}

const START = startingChart();

// Where the model charted what is now at `fdi`, since its scores and its mark follow a tooth.
function modelSiteOf(chart, fdi) {
  const [index] = objectsAt(chart, fdi);
  if (index !== undefined) return OBJECTS[index].fdi;
  return objectsAt(START, fdi).some((each) => chart[`number ${each}`]) ? null : fdi;
}

const markAt = (chart, fdi) =>
  chart[`settled ${fdi}`] ? undefined : MARKS[modelSiteOf(chart, fdi)];
