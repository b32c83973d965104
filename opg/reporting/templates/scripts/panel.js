// Shows a chart: the odontogram, the outlines' numbers, the chosen site and the summary.

const percent = (share) => `${(100 * share).toFixed(share < 0.1 ? 2 : 1)}%`;
const cellOf = (cells, fdi, finding) =>
  cells.find((cell) => cell.fdi === fdi && cell.finding === finding);

function say(text, warns = false) {
  byId("message").textContent = text;
  byId("message").classList.toggle("warning", warns);
}

function showSaved(text, failed = false) {
  byId("saved").textContent = text;
  byId("saved").classList.toggle("failed", failed);
}

function drawSite(chart, fdi, isChosen) {
  const button = byId(`site-${fdi}`);
  const ticked = FINDINGS.filter((finding) => isTicked(chart, fdi, finding));
  const isMarked = Boolean(markAt(chart, fdi));
  const isCorrected = model && (!sameAtSite(chart, START, fdi) || modelSiteOf(chart, fdi) !== fdi);
  const hasUnsure =
    !(dispute && isMarked) && FINDINGS.some((finding) => isUnsure(chart, fdi, finding));
  for (const finding of FINDINGS)
    button.classList.toggle(`has-${finding}`, ticked.includes(finding));
  button.classList.toggle("has-pontic", isPontic(chart, fdi));
  button.classList.toggle("marked", isMarked);
  button.lastChild.textContent = nameOf(fdi);
  button.lastChild.dataset.signs = [isMarked && "?", isCorrected && "*", hasUnsure && "~"]
    .filter(Boolean)
    .join("");
  const words = [
    ...ticked.map((finding) => TITLES[finding]),
    isPontic(chart, fdi) && "pontic",
    isMarked && "to check",
    hasUnsure && "unsure",
  ];
  button.setAttribute(
    "aria-label",
    `${nameOf(fdi)}: ${words.filter(Boolean).join(", ") || "no finding"}`,
  );
  button.setAttribute("aria-pressed", isChosen);
  button.tabIndex = isChosen ? 0 : -1;
}

function drawOutlines(chart, chosen) {
  all("#layer-numbers text").forEach((text, index) => {
    const fdi = chart[`number ${index}`];
    text.textContent = fdi ? nameOf(fdi) : "";
    // Names of three letters would run into each other, unless they stand at two heights.
    text.setAttribute("dy", text.textContent.length > 2 && SITES.indexOf(fdi) % 2 ? "1.2em" : 0);
    text.classList.toggle("marked", Boolean(fdi && markAt(chart, fdi)));
    outlinePaths[index].classList.toggle("removed", !fdi);
    outlinePaths[index].classList.toggle("chosen", fdi === chosen);
  });
  byId("crop-outline").setAttribute(
    "d",
    objectsAt(chart, chosen)
      .map((index) => outlinePaths[index].getAttribute("d"))
      .join(""),
  );
}

function describeSite(chart, fdi) {
  if (!model)
    return (
      markAt(chart, fdi) ??
      "The enlarged part shows about where the site is. Click the radiograph to move it."
    );
  const found = objectsAt(chart, fdi).map((index) => OBJECTS[index]);
  const seen = found.map(
    (each) =>
      `Detected: ${each.kind}${each.fdi === fdi ? "" : ` ${nameOf(each.fdi)}`}, confidence ${percent(each.score)}.`,
  );
  if (isPontic(chart, fdi)) seen.push("Detected: the pontic of a bridge.");
  return [
    markAt(chart, fdi),
    seen.join(" ") || "No outline; the enlarged part shows about where the site is.",
  ].join(" ");
}

// What stands beside a tick: the model's evidence, or each reader's answer.
function evidence(chart, fdi, finding) {
  if (dispute) {
    const answers = dispute.reviews.map((review) => cellOf(review.findings, fdi, finding));
    return answers.map((cell) => (!cell || cell.unsure ? "unsure" : cell.positive ? "yes" : "no"));
  }
  const cell = model && cellOf(model.findings, modelSiteOf(chart, fdi), finding);
  return cell
    ? [
        percent(cell.area),
        percent(cell.score),
        `${cell.positive ? "≥" : "<"} ${percent(model.thresholds[finding])}`,
      ]
    : [];
}

function drawFinding(row, chart, fdi) {
  const { finding } = row.dataset;
  const [tick, reason] = [row.querySelector("input"), whyFixed(chart, fdi, finding)];
  Object.assign(tick, { checked: isTicked(chart, fdi, finding), disabled: Boolean(reason) });
  tick.parentElement.title = reason ?? "";
  row.querySelector(".unsure").setAttribute("aria-pressed", isUnsure(chart, fdi, finding));
  const texts = evidence(chart, fdi, finding);
  all("td", row).forEach((cell, column) => {
    cell.textContent = texts[column] ?? "";
    cell.classList.toggle("differs", texts.includes("yes") && texts.includes("no"));
  });
}

// Each button says beforehand what it would do.
function drawShift(button, chart, fdi, direction) {
  const run = runToGap(chart, fdi, direction);
  const text = !run
    ? "Renumber"
    : run.length > 2
      ? `Shift ${run.length - 1} teeth`
      : `Renumber as ${nameOf(run[1])}`;
  button.textContent = direction < 0 ? `◂ ${text}` : `${text} ▸`;
  button.disabled = !run;
}

function drawDetail(chart, fdi) {
  byId("chosen").textContent = `Site ${nameOf(fdi)}`;
  byId("detected").textContent = describeSite(chart, fdi);
  byId("detected").classList.toggle("marked", Boolean(markAt(chart, fdi)));
  for (const row of all("#detail [data-finding]")) drawFinding(row, chart, fdi);
  byId("why").textContent =
    OF_A_TOOTH.map((finding) => whyFixed(chart, fdi, finding)).find(Boolean) ?? "";
  drawShift(byId("shift-left"), chart, fdi, -1);
  drawShift(byId("shift-right"), chart, fdi, 1);
  byId("number").disabled = isGap(chart, fdi);
  byId("next-mark").hidden = !Object.keys(MARKS).length;
}

function drawSummary(chart) {
  const byName = (a, b) => nameOf(a).localeCompare(nameOf(b), "en", { numeric: true });
  for (const list of all("#summary [data-finding]")) {
    const { finding } = list.dataset;
    const sites = SITES.filter(
      (fdi) => isTicked(chart, fdi, finding) || isUnsure(chart, fdi, finding),
    ).sort(byName);
    list.textContent =
      sites.map((fdi) => nameOf(fdi) + (isUnsure(chart, fdi, finding) ? "~" : "")).join(", ") ||
      "none";
  }
  const pontics = SITES.filter((fdi) => isPontic(chart, fdi)).sort(byName);
  byId("pontics")?.replaceChildren(pontics.map(nameOf).join(", ") || "none");
  byId("notation-name").textContent = `${byId("notation").selectedOptions[0].text} notation.`;
  byId("reviewed").checked = chart.reviewed;
  byId("state").textContent = chart.reviewed
    ? `Reviewed${store.reader && ` by ${store.reader}`}.`
    : "Not reviewed.";
}
