// A run's or an evaluation's tweets.
const PARTS = { implicit_premise: "Missing premise", implicit_conclusion: "Missing conclusion", none: "Left unsaid" };
const modelsOf = (row) => [row.candidates?.[0]?.model, row.judge?.model].filter(Boolean);
const isRewritten = (row) => row.corrected && row.proposition !== row.original.proposition && !row.candidates?.some((c) => c.text === row.proposition);
const writer = (row) => (isRewritten(row) ? "written by a person" : `written by a model${row.corrected ? ", checked by a person" : ""}`);

function why(row) {
  const scheme = schemes[row.scheme];
  const origin = (c) => `${c.prompt} prompt at ${c.temperature} · ${c.model}${c.count > 1 ? ` · written ${c.count} times` : ""}`;
  return el("div", { class: "why" },
    el("div", {},
      row.candidates?.length && titled(row.judge ? "Candidates, best first" : "Candidates, not yet judged", list("ol", row.candidates, (c) => c.text, origin)),
      row.rejected?.length && titled("Rejected", list("ul", row.rejected, (r) => r.text || "(no text)", (r) => r.reason))),
    el("div", {},
      row.judge && titled(row.judge.model ? `Rationale of ${row.judge.model}` : "Rationale", el("p", {}, row.judge.rationale),
        row.judge.disagreement && el("p", { class: "alert" }, "The judge chose differently when the order was reversed.")),
      row.probabilities && titled("Probabilities", Object.keys(LABELS).map((label) => {
        const share = row.probabilities[label.replace("implicit_", "")];
        return bar(LABELS[label], share, percent(share), label);
      })),
      scheme?.name && [
        ...titled(scheme.name, el("p", {}, `${scheme.premises.join(" ")} So: ${scheme.conclusion}`)),
        ...titled("Questions to check", list("ul", scheme.critical_questions, (question) => question))],
      row.fallbacks?.length && titled("Did not answer", list("ul", row.fallbacks, (f) => f.model, (f) => f.reason))));
}

function entry(row) {
  const hasDetails = row.candidates?.length || row.rejected?.length || row.fallbacks?.length;
  const copied = () => [`${PARTS[row.label]} (${writer(row)}): ${row.proposition}`, `Post: ${row.text}`, row.link].filter(Boolean).join("\n");
  const { original } = row;
  return el("article", { class: row.label, id: `tweet-${row.id}`, tabindex: -1 },
    el("div", { class: "meta" },
      el("strong", {}, LABELS[row.label]),
      row.probabilities && el("span", {}, `P(enthymeme) ${found(row).toFixed(2)}`),
      row.scheme && el("span", {}, spaced(row.scheme)),
      row.status !== "ok" && el("span", { class: "alert" }, row.status),
      row.gold && el("span", { class: row.gold.label === row.label ? "" : "alert" }, `gold: ${spaced(row.gold.label)}`),
      row.author && el("span", {}, row.author),
      row.date && el("span", {}, row.date),
      webLink(row.link, "Open the post"),
      el("a", { href: `#tweet-${encodeURIComponent(row.id)}`, title: "Link to this tweet" }, `#${row.id}`),
      row.proposition && copyButton(copied)),
    row.context && el("blockquote", { class: "context" }, `In answer to: ${row.context}`),
    el("p", { class: "tweet" }, row.text),
    row.proposition && unsaid(`${PARTS[row.label]} · ${writer(row)} · the author’s implied view, not a fact`, row.proposition),
    doubts(row.doubts),
    row.corrected && el("p", { class: "muted corrected" }, original.label === row.label && original.proposition === (row.proposition ?? null)
      ? "Accepted by a person."
      : `Corrected by a person. The model said ${LABELS[original.label].toLowerCase()}${original.proposition ? `: ${original.proposition}` : "."}`),
    row.gold?.references.length && titled("References", list("ul", row.gold.references, (text) => text)),
    about.review && reviewTools(row),
    hasDetails && folded("Why: candidates, rationale and questions to check", () => why(row)));
}

const each = (values, text, test) => Object.fromEntries(values.map((value) => [value, [text(value), (row) => test(row, value)]]));
const filters = {
  label: { title: "Label", choices: {
    enthymemes: ["Enthymemes", (row) => row.label !== "none"],
    ...each(Object.keys(LABELS), (label) => LABELS[label], (row, label) => row.label === label),
    ...(scores && { wrong: ["Not as in gold", (row) => row.label !== row.gold.label] }),
  } },
  scheme: { title: "Scheme", choices: each(distinct(rows.map((row) => row.scheme)), spaced, (row, id) => row.scheme === id) },
  model: { title: "Model", choices: each(distinct(rows.flatMap(modelsOf)), String, (row, name) => modelsOf(row).includes(name)) },
  status: { title: "Status", choices: {
    ...each(["ok", "fallback", "unfinished"], (name) => name[0].toUpperCase() + name.slice(1), (row, name) => row.status === name),
    doubted: ["With doubts", (row) => row.doubts?.length],
    undoubted: ["Without doubts", (row) => !row.doubts?.length],
    corrected: ["Reviewed", (row) => row.corrected],
    uncorrected: ["Not reviewed", (row) => !row.corrected],
  } },
};

const isNone = (row) => Number(row.label === "none");
const named = (verb, names) => names.length && `${verb} by ${names.join(", ")}.`;
heading(
  run ? run.input : "Evaluation",
  run
    ? `${number(total - (run.counts.labels.none ?? 0))} of ${number(total)} tweets leave a premise or a conclusion unsaid · ${run.started.slice(0, 10)}`
    : `${number(total)} tweets against their gold labels`,
  [
    named("Reconstructions written", distinct(rows.map((row) => row.candidates?.[0]?.model)).map(modelName)),
    named("Judged", distinct(rows.map((row) => row.judge?.model)).map((name) => (name === "local" ? "the local scoring models" : name))),
  ].filter(Boolean).join(" "),
);
if (!about.review) fill($("overview"), {}, run ? runPanels() : scorePanels());
showList({
  noun: "tweet",
  elsewhere: "results.jsonl",
  filters,
  orders: {
    "As in the file": null,
    "Most confident": (a, b) => isNone(a) - isNone(b) || found(b) - found(a),
    "Least confident": (a, b) => Math.abs(found(a) - boundary) - Math.abs(found(b) - boundary),
  },
  words: (row) => `${row.id} ${row.text} ${row.proposition ?? ""}`,
  entry,
  record: (row) => ({
    id: row.id, tweet_text: row.text, label: row.label, p_enthymeme: found(row).toFixed(3), proposition: row.proposition,
    written_by: row.proposition && (isRewritten(row) ? "a person" : row.candidates?.[0]?.model), doubts: row.doubts?.join("; "), url: row.link,
  }),
});
