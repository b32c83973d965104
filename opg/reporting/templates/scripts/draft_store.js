// Opened from disk: the browser keeps a draft for each reader, and the reader downloads the review.

const store = {
  reader: recall("localStorage", "reader") ?? "",
  isSafe: true,
  fault: null,

  get key() {
    return `draft ${data.heading.pixel_digest} ${data.heading.mirrored} ${this.reader.toLowerCase()}`;
  },

  start() {
    byId("reader").value = this.reader;
    byId("reader").addEventListener("change", ({ target }) =>
      this.changeReader(target.value.trim()),
    );
    byId("open").addEventListener("change", ({ target }) => this.open(target));
    byId("notation").value = recall("localStorage", "notation") ?? "fdi";
    byId("notation").addEventListener("change", ({ target }) =>
      remember("localStorage", "notation", target.value),
    );
    addEventListener("storage", ({ key }) => key === `opg ${this.key}` && replaceWork(this.load()));
    return this.load();
  },

  load() {
    const draft = recall("localStorage", this.key);
    showSaved(draft ? "Draft in this browser only" : "");
    return fromReview(draft);
  },

  // A browser keeps a few megabytes in all, so a draft has only the ticks, and boxes for outlines.
  async save() {
    const draft = toReview(work);
    draft.findings = draft.findings.filter((cell) => cell.positive || cell.unsure);
    for (const found of draft.objects) found.outline = boxOf(found.outline);
    this.isSafe = remember("localStorage", this.key, draft);
    showSaved(
      this.isSafe ? "Draft in this browser only" : "NO DRAFT KEPT: download the review",
      !this.isSafe,
    );
  },

  // Work done without a name becomes the named reader's. Another reader's never does.
  changeReader(name) {
    const [former, formerKey] = [this.reader, this.key];
    this.reader = name;
    remember("localStorage", "reader", name);
    if (this.key === formerKey || !this.isSafe) return draw();
    if (!former && !recall("localStorage", this.key)) {
      if (work.chart !== START) this.save();
      if (this.isSafe) remember("localStorage", formerKey, null);
      return draw();
    }
    replaceWork(this.load());
    if (former) say(`Any draft by ${former} is kept under that name.`);
  },

  async open(input) {
    const [file] = input.files;
    if (!file) return;
    const review = await file
      .text()
      .then(JSON.parse)
      .catch(() => null);
    input.value = "";
    if (!this.isReviewOfThis(review))
      return say(`${file.name} is not a review of this radiograph.`, true);
    const whose =
      review.reader && review.reader !== this.reader
        ? ` It is by ${review.reader}; a download will bear the name above.`
        : "";
    if (!this.reader && review.reader) this.changeReader((byId("reader").value = review.reader));
    edit((chart) => {
      Object.assign(chart, fromReview(review).chart);
      return { text: `Opened ${file.name}.${whose}` };
    });
  },

  isReviewOfThis(review) {
    const isCell = (cell) => SITES.includes(cell?.fdi) && FINDINGS.includes(cell.finding);
    return (
      ["kind", "mirrored"].every((key) => review?.[key] === data.heading[key]) &&
      data.digests.includes(review.pixel_digest) &&
      review.format_version <= data.heading.format_version &&
      !review.settles &&
      Array.isArray(review.findings) &&
      review.findings.filter(isCell).length === SITES.length * FINDINGS.length
    );
  },
};
