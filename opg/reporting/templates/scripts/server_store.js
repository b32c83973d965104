// Under `opg review`: the server writes every change to disk, and only its answer counts as saved.

const RETRY_MILLISECONDS = 2000;

const store = {
  reader: server.reader,
  confirmed: fromReview(server.review), // The work as it is on disk,
  savedAt: server.review?.saved_at ?? null, // and when it was written.
  sending: null,
  fault: null, // While it is set, the page takes no further change, which it could only lose.

  start() {
    byId("notation").value = server.notation;
    byId("notation").addEventListener("change", ({ target }) =>
      this.post(server.links.notation, target.value, { keepalive: true }).catch(() => {}),
    );
    addEventListener("focus", () => this.refresh().catch(() => {}));
    this.report();
    if (server.notice) say(server.notice, true);
    return this.confirmed;
  },

  get isSafe() {
    return work === this.confirmed;
  },

  // Resolves when all is on disk, or has failed.
  save() {
    showSaved("Saving…");
    this.sending ??= this.sendAll().finally(() => {
      this.sending = null;
      this.report();
    });
    return this.sending;
  },

  async sendAll() {
    try {
      while (!this.isSafe) await this.send(work);
      if (this.fault) say("Saved after all.");
      this.fault = null;
    } catch (error) {
      const cause = error instanceof Refusal ? error.message : "opg review does not answer";
      this.fault = `Not saved: ${cause}. To keep the last change, download the review into your folder.`;
      say(this.fault, true);
      setTimeout(() => this.save(), RETRY_MILLISECONDS);
    }
  },

  async send(sent) {
    const response = await this.post(server.links.review, {
      after: this.savedAt,
      review: toReview(sent),
    });
    if (response.status === 409) return this.join(await response.json());
    if (!response.ok) throw new Refusal(await response.text());
    [this.confirmed, this.savedAt] = [sent, (await response.json()).saved_at];
  },

  // Another tab has saved since. This tab's unsaved changes go on top of its work.
  join(review) {
    const theirs = fromReview(review);
    const chart = joined(this.confirmed.chart, work.chart, theirs.chart);
    [this.confirmed, this.savedAt] = [theirs, review?.saved_at ?? null];
    replaceWork(chart ? withStep(theirs, chart, work.history.at(-1)) : theirs);
    if (chart) say("This now includes the changes made in another tab.");
    else
      say(
        "Another tab changed that tooth first, so your last change was not made. This is what is saved.",
        true,
      );
  },

  async refresh() {
    const known = this.savedAt;
    const review = await (await fetch(server.links.review)).json();
    if (this.isSafe && this.savedAt === known && review && review.saved_at !== known)
      this.join(review);
  },

  post(url, body, options) {
    return fetch(url, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      ...options,
    });
  },

  report() {
    showSaved(
      this.fault ? "NOT SAVED" : this.savedAt ? "Saved" : "No change yet",
      Boolean(this.fault),
    );
    byId("save").hidden = !this.fault;
  },
};
