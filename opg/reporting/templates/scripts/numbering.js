// Renumbering. A tooth or an implant takes its outline and its findings along.

// The sites from `fdi` to the next gap on the picture's left (-1) or right (1), or null if none is there.
function runToGap(chart, fdi, direction) {
  const arch = direction > 0 ? archOf(fdi) : archOf(fdi).reverse();
  const ahead = arch.slice(arch.indexOf(fdi));
  const gap = ahead.findIndex((site) => isGap(chart, site));
  return gap > 0 ? ahead.slice(0, gap + 1) : null;
}

// Each site's content goes to the next of `sites`, and the last one's to the first.
function rotate(chart, sites) {
  const before = { ...chart };
  sites.forEach((from, place) => {
    const to = sites[(place + 1) % sites.length];
    siteKeys(to).forEach((key, cell) => (chart[key] = before[siteKeys(from)[cell]]));
    for (const index of objectsAt(before, from)) chart[`number ${index}`] = to;
  });
}

function requireOccupied(chart, fdi) {
  if (isGap(chart, fdi))
    throw new Refusal(`Nothing is at ${nameOf(fdi)} to renumber. Choose the tooth itself.`);
}

// Moves a tooth by one site. It pushes its neighbours along, as far as the next gap.
function shiftRun(chart, fdi, direction) {
  requireOccupied(chart, fdi);
  const run = runToGap(chart, fdi, direction);
  if (!run)
    throw new Refusal(
      "The arch has no gap on that side. First remove the tooth that is not there.",
    );
  rotate(chart, run);
  const names = (sites) => sites.map(nameOf).join(", ");
  return {
    text: `Renumbered ${names(run.slice(0, -1))} as ${names(run.slice(1))}.`,
    choose: run[1],
  };
}

function renumber(chart, fdi, name) {
  requireOccupied(chart, fdi);
  const to = SITES.find((site) => nameOf(site) === name.trim().toUpperCase());
  if (!to)
    throw new Refusal(
      `"${name}" is no site in ${byId("notation").selectedOptions[0].text} notation.`,
    );
  const swaps = !isGap(chart, to);
  rotate(chart, [fdi, to]);
  const text = swaps
    ? `${nameOf(fdi)} and ${nameOf(to)} changed places.`
    : `Renumbered ${nameOf(fdi)} as ${nameOf(to)}.`;
  return { text, warns: swaps, choose: to };
}
