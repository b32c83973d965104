// A chart with its history as a review file, and back. docs/review.md describes the format.

const MIN_OVERLAP = 0.5;

function toReview({ chart, history }) {
  const cell = (fdi, finding) => ({
    fdi,
    finding,
    positive: isTicked(chart, fdi, finding),
    ...(isUnsure(chart, fdi, finding) && { unsure: true }),
  });
  const sites = SITES.filter((fdi) => !dispute || chart[`settled ${fdi}`]).sort();
  return {
    ...data.heading,
    reader: store.reader,
    reviewed: chart.reviewed,
    saved_at: new Date().toISOString(),
    blind: Boolean(server?.blind),
    settles: Boolean(dispute),
    model_id: model?.id ?? null,
    findings: sites.flatMap((fdi) => FINDINGS.map((finding) => cell(fdi, finding))),
    objects:
      model &&
      OBJECTS.map(({ kind, outline }, index) => ({ kind, fdi: chart[`number ${index}`], outline })),
    history,
  };
}

function fromReview(review) {
  if (!review) return { chart: START, history: [] };
  const chart = { ...(dispute ? START : blankChart()), reviewed: review.reviewed === true };
  setCells(chart, review.findings);
  if (dispute) for (const { fdi } of review.findings) chart[`settled ${fdi}`] = true;
  OBJECTS.forEach((found, index) =>
    setNumber(chart, index, savedNumber(found, review.objects ?? [])),
  );
  // The steps name objects by their place in one model's list.
  const sameObjects =
    review.model_id === (model?.id ?? null) && (review.objects?.length ?? 0) === OBJECTS.length;
  return { chart, history: (sameObjects && review.history) || [] };
}

// Outlines are matched by place, so that a reader's numbers outlast charting with another model.
function savedNumber(found, saved) {
  const overlap = (each) =>
    each.kind === found.kind ? boxOverlap(boxOf(each.outline), boxOf(found.outline)) : 0;
  const [best] = saved
    .filter((each) => overlap(each) >= MIN_OVERLAP)
    .sort((a, b) => overlap(b) - overlap(a));
  return best ? best.fdi : found.fdi;
}

// The top left and bottom right corners.
function boxOf(points) {
  return [Math.min, Math.max].map((extreme) =>
    [0, 1].map((axis) => extreme(...points.map((point) => point[axis]))),
  );
}

// Intersection over union.
function boxOverlap(a, b) {
  const area = ([low, high]) => Math.max(high[0] - low[0], 0) * Math.max(high[1] - low[1], 0);
  const shared = area(
    [Math.max, Math.min].map((extreme, corner) =>
      [0, 1].map((axis) => extreme(a[corner][axis], b[corner][axis])),
    ),
  );
  return shared / (area(a) + area(b) - shared);
}

// The page cannot know whether the browser then saves the file.
function download(work) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(
    new Blob([JSON.stringify(toReview(work))], { type: "application/json" }),
  );
  link.download = `${data.heading.study.replaceAll("/", "_")}.${dispute ? "settlement" : "review"}.json`;
  link.click();
  let warning = "";
  if (!work.chart.reviewed) warning = " It is unfinished, so it will not count.";
  else if (!store.reader) warning = " It has no name, so keep it in a folder named after you.";
  say(`Look for ${link.download} in your downloads.${warning}`, Boolean(warning));
}
