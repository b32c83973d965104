// Edits of one site. Each changes the chart that it is given, and says what it did.

const OF_A_TOOTH = ["impacted", "crown_bridge", "restoration", "root_filled"];

// An edit that the chart cannot hold. Its message says why.
class Refusal extends Error {}

// Why a tick cannot be changed, or null.
function whyFixed(chart, fdi, finding) {
  const hasImplant = isTicked(chart, fdi, "implant");
  if (finding === "missing" && hasImplant && isTicked(chart, fdi, "missing")) {
    return "An implant stands where the tooth is missing. Untick the implant first.";
  }
  if (!OF_A_TOOTH.includes(finding) || isTicked(chart, fdi, finding) || holds(chart, fdi, "tooth"))
    return null;
  return hasImplant
    ? "Findings 2 to 5 describe a natural tooth, so an implant's crown is not charted."
    : "Findings 2 to 5 describe a natural tooth, so a pontic is charted as missing.";
}

function toggleTick(chart, fdi, finding) {
  const reason = whyFixed(chart, fdi, finding);
  if (reason) throw new Refusal(reason);
  const positive = !isTicked(chart, fdi, finding);
  const removesTooth = positive && !OF_A_TOOTH.includes(finding) && holds(chart, fdi, "tooth");
  setCells(chart, [{ fdi, finding, positive }]);
  const lost = removesTooth ? removeTooth(chart, fdi) : [];
  matchOutlines(chart, fdi);
  const did = `${nameOf(fdi)}: ${TITLES[finding].toLowerCase()} ${positive ? "ticked" : "unticked"}.`;
  if (lost.length)
    return {
      text: `${did} The tooth is removed, with: ${lost.join(", ")}. Z brings it back.`,
      warns: true,
    };
  return { text: removesTooth ? `${did} The tooth is removed.` : did };
}

// Gives the titles of the ticks that went with it.
function removeTooth(chart, fdi) {
  const lost = OF_A_TOOTH.filter((finding) => isTicked(chart, fdi, finding));
  setCells(chart, [
    { fdi, finding: "missing", positive: true },
    ...OF_A_TOOTH.map((finding) => ({ fdi, finding })),
  ]);
  return lost.map((finding) => TITLES[finding].toLowerCase());
}

// A removed tooth's outline loses its number, and has it again if the tooth is put back.
function matchOutlines(chart, fdi) {
  for (const index of objectsAt(chart, fdi)) setNumber(chart, index, fdi);
  OBJECTS.forEach((found, index) => {
    const isOutlined = objectsAt(chart, fdi).some((each) => OBJECTS[each].kind === found.kind);
    if (found.fdi === fdi && chart[`number ${index}`] === null && !isOutlined)
      setNumber(chart, index, fdi);
  });
}

// The ticks stay, but do not count.
function toggleUnsure(chart, fdi, findings) {
  const unsure = !findings.every((finding) => isUnsure(chart, fdi, finding));
  for (const finding of findings) chart[`unsure ${fdi} ${finding}`] = unsure;
  const what = findings.length > 1 ? "the whole site" : TITLES[findings[0]].toLowerCase();
  return { text: `${nameOf(fdi)}: ${unsure ? "unsure" : "no longer unsure"} of ${what}.` };
}

function takeFindings(chart, fdi, review) {
  setCells(
    chart,
    review.findings.filter((cell) => cell.fdi === fdi),
  );
  chart[`settled ${fdi}`] = true;
  return { text: `${nameOf(fdi)}: settled as ${review.reader} read it.` };
}

function setFinished(chart, finished) {
  const open = dispute ? SITES.filter((fdi) => markAt(chart, fdi)) : [];
  if (finished && open.length)
    throw new Refusal(`Still to settle: ${open.map(nameOf).join(", ")}.`);
  chart.reviewed = finished;
  return { text: finished ? "Marked as finished." : "Marked as unfinished." };
}
