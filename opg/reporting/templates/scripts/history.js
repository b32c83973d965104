// Changes between two charts, to undo them and to join the work of two tabs.

const MAX_STEPS = 200;

// { key: [before, after] }
function changesBetween(before, after) {
  const keys = Object.keys(after).filter((key) => before[key] !== after[key]);
  return Object.fromEntries(keys.map((key) => [key, [before[key], after[key]]]));
}

// `side` is 0 for the chart before the changes, and 1 for the chart after them.
function withChanges(chart, changes, side) {
  return {
    ...chart,
    ...Object.fromEntries(Object.entries(changes).map(([key, values]) => [key, values[side]])),
  };
}

// `theirs` with the changes from `base` to `mine`. It is null if both changed a site at which either
// added, removed or renumbered a tooth, since the ticks there may then be about different teeth.
function joined(base, mine, theirs) {
  const occupant = (chart, fdi) =>
    String([holds(chart, fdi, "tooth"), holds(chart, fdi, "implant"), objectsAt(chart, fdi)]);
  const clashes = (fdi) => {
    const moved = [mine, theirs].map((chart) => occupant(chart, fdi) !== occupant(base, fdi));
    const edited = [mine, theirs].map(
      (chart, side) => moved[side] || !sameAtSite(chart, base, fdi),
    );
    const agree = sameAtSite(mine, theirs, fdi) && occupant(mine, fdi) === occupant(theirs, fdi);
    return moved.includes(true) && !edited.includes(false) && !agree;
  };
  return SITES.some(clashes) ? null : withChanges(theirs, changesBetween(base, mine), 1);
}
