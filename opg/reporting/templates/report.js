"use strict";
const all = (selector) => [...document.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const sites = all(".site").map((button) => Number(button.dataset.site));
const OF_A_TOOTH = ["impacted", "crown_bridge", "restoration", "root_filled"];

// Each cell keeps the model's `positive` beside the reader's `ticked`.
const cells = data.findings.map((cell) => ({ ...cell, ticked: cell.positive }));
const cellAt = (fdi, finding) => cells.find((cell) => cell.fdi === fdi && cell.finding === finding);
const nameOf = (fdi) => data.names[fdi][byId("notation").value];
const percent = (share) => `${(100 * share).toFixed(share < 0.1 ? 2 : 1)}%`;
let chosen = data.doubtful[0] ?? 11;
let unsaved = false;

function drawSite(fdi) {
  const button = byId(`site-${fdi}`);
  const here = cells.filter((cell) => cell.fdi === fdi);
  for (const cell of here) button.classList.toggle(`has-${cell.finding}`, cell.ticked);
  button.classList.toggle("doubtful", data.doubtful.includes(fdi));
  button.classList.toggle("corrected", here.some((cell) => cell.ticked !== cell.positive));
  const words = here.filter((cell) => cell.ticked).map((cell) => cell.finding.replace("_", " "));
  button.setAttribute("aria-label", `${nameOf(fdi)}: ${words.join(", ") || "no finding"}`);
  button.setAttribute("aria-pressed", fdi === chosen);
  button.tabIndex = fdi === chosen ? 0 : -1;
}

// A site without an object is shown between the objects nearest to it in its arch.
function placeOf(fdi) {
  const step = (site) => sites.indexOf(site);
  const inArch = data.objects.filter((found) => found.fdi < 30 === fdi < 30);
  const before = inArch.filter((found) => step(found.fdi) < step(fdi));
  const after = inArch.filter((found) => step(found.fdi) > step(fdi));
  const nearest = (list) => list.sort((a, b) => Math.abs(step(a.fdi) - step(fdi)) - Math.abs(step(b.fdi) - step(fdi)))[0];
  const [a, b] = [nearest(before), nearest(after)];
  const { width, height } = byId("radiograph").viewBox.baseVal;
  if (a && b) {
    const share = (step(fdi) - step(a.fdi)) / (step(b.fdi) - step(a.fdi));
    return a.centre.map((value, axis) => value + share * (b.centre[axis] - value));
  }
  const one = a ?? b;
  if (one) return [one.centre[0] + (step(fdi) - step(one.fdi)) * width * 0.06, one.centre[1]];
  return [((step(fdi) % 16) + 1.5) * (width / 18), height * (fdi < 30 ? 0.35 : 0.65)];
}

function drawDetail() {
  const here = data.objects.filter((found) => found.fdi === chosen);
  const [x, y] = here[0]?.centre ?? placeOf(chosen);
  const side = here.length ? 1.3 * Math.max(...here[0].extent, 120) : 340;
  const outlines = all(`#layer-outlines [data-site="${chosen}"]`);
  byId("crop").setAttribute("viewBox", [x - side / 2, y - side / 2, side, side].join(" "));
  byId("crop-outline").setAttribute("d", outlines.map((path) => path.getAttribute("d")).join(""));
  for (const path of all("#layer-outlines path")) path.classList.toggle("chosen", outlines.includes(path));
  byId("chosen").textContent = `Site ${nameOf(chosen)}`;
  byId("detected").textContent =
    here.map((found) => `Detected: ${found.kind}, confidence ${percent(found.score)}.`).join(" ") ||
    "Nothing was detected here; the picture shows about where the site is.";
  for (const row of all("#detail [data-finding]")) {
    const cell = cellAt(chosen, row.dataset.finding);
    row.querySelector("input").checked = cell.ticked;
    row.cells[1].textContent = percent(cell.area);
    row.cells[2].textContent = percent(cell.score);
    row.cells[3].textContent = `${cell.positive ? "≥" : "<"} ${percent(data.thresholds[cell.finding])}`;
  }
}

function draw() {
  sites.forEach(drawSite);
  for (const label of all("[data-name]")) label.textContent = nameOf(label.dataset.name);
  for (const list of all("#summary [data-finding]")) {
    const ticked = cells.filter((cell) => cell.finding === list.dataset.finding && cell.ticked);
    list.textContent = ticked.map((cell) => nameOf(cell.fdi)).join(", ") || "none";
  }
  byId("state").textContent = byId("reviewed").checked ? "Reviewed." : "Not reviewed.";
  drawDetail();
}

function choose(fdi) {
  chosen = fdi;
  draw();
}

// A missing tooth has no findings of its own, and an implant stands where a tooth is missing.
function correct(finding, ticked) {
  cellAt(chosen, finding).ticked = ticked;
  if (ticked) {
    const isMissing = !OF_A_TOOTH.includes(finding);
    cellAt(chosen, "missing").ticked = isMissing;
    for (const other of isMissing ? OF_A_TOOTH : ["implant"]) cellAt(chosen, other).ticked = false;
  } else if (finding === "missing") {
    cellAt(chosen, "implant").ticked = false;
  }
  changed();
}

function changed() {
  unsaved = true;
  byId("message").textContent = "Not saved yet.";
  draw();
}

function save() {
  const findings = cells.map(({ fdi, finding, ticked }) => ({ fdi, finding, positive: ticked }));
  const reviewed = byId("reviewed").checked;
  const review = { ...data.review, reviewed, saved_at: new Date().toISOString(), findings };
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(review)], { type: "application/json" }));
  link.download = `${data.review.study.replaceAll("/", "_")}.review.json`;
  link.click();
  unsaved = false;
  byId("message").textContent =
    `Saved to your downloads as ${link.download}` +
    (reviewed ? "." : ". It is not marked as checked, so it will not be imported.");
}

async function openReview(file) {
  const review = await file.text().then(JSON.parse).catch(() => null);
  if (!["kind", "format_version", "pixel_digest", "mirrored"].every((key) => review?.[key] === data.review[key])) {
    byId("message").textContent = `${file.name} is not a review of this radiograph.`;
    return;
  }
  for (const cell of review.findings) cellAt(cell.fdi, cell.finding).ticked = cell.positive;
  byId("reviewed").checked = review.reviewed;
  byId("message").textContent = `Opened ${file.name}.`;
  unsaved = false;
  draw();
}

for (const target of all("[data-site]")) target.addEventListener("click", () => choose(Number(target.dataset.site)));
byId("odontogram").addEventListener("keydown", (event) => {
  const move = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -16, ArrowDown: 16 }[event.key];
  const next = sites[sites.indexOf(chosen) + move];
  if (!next) return;
  event.preventDefault();
  choose(next);
  byId(`site-${next}`).focus();
});
for (const row of all("#detail [data-finding]")) {
  row.addEventListener("change", (event) => correct(row.dataset.finding, event.target.checked));
}
byId("layers").addEventListener("change", ({ target }) => {
  byId(`layer-${target.value}`).style.display = target.checked ? "" : "none";
});
byId("notation").addEventListener("change", draw);
byId("reviewed").addEventListener("change", changed);
byId("save").addEventListener("click", save);
byId("open").addEventListener("change", ({ target }) => target.files[0] && openReview(target.files[0]));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
draw();
