// The claims board.
const byId = new Map(rows.map((row) => [row.id, row]));
const isDoubted = (row) => row.factors.doubts < 1;
const isChecked = (row) => row.checks.some((check) => check.likely);
const writer = (row) => (row.named_by === "a person" ? "written by a person" : row.named_by ? "written by a model" : "as in the source");
const DAY = 864e5;

// Every plot has the same time axis, and its own height.
function timeline(days, description, height) {
  const [start, end] = about.span.map(Date.parse);
  const length = (end - start) / DAY + 1;
  const each = Math.ceil(length / 60);
  const bins = Array(Math.ceil(length / each)).fill(0);
  for (const [day, count] of Object.entries(days)) bins[Math.floor((Date.parse(day) - start) / DAY / each)] += count;
  const [tallest, width] = [Math.max(...bins, 1), 280 / bins.length];
  const from = (i) => new Date(start + i * each * DAY).toISOString().slice(0, 10);
  return svg("svg", { class: "timeline", viewBox: `0 0 300 ${height + 16}`, role: "img", "aria-label": description },
    svg("line", { x1: 20, x2: 300, y1: height + 2, y2: height + 2 }),
    bins.map((count, i) => count && svg("rect",
      { x: 20 + (i + 0.1) * width, y: 2 + height * (1 - count / tallest), width: 0.8 * width, height: (height * count) / tallest },
      svg("title", {}, `${from(i)}: ${counted(count, "post")}`))),
    svg("text", { x: 0, y: 10 }, number(tallest)),
    svg("text", { x: 20, y: height + 14 }, about.span[0]),
    svg("text", { x: 300, y: height + 14, "text-anchor": "end" }, about.span[1]));
}

function post(each, claim) {
  const facts = [`#${each.id}`, each.author, each.day, each.reach && `reach ${number(each.reach)}`].filter(Boolean).join(" · ");
  const by = each.corrected ? "checked by a person" : each.writer ? "written by a model" : "as in the source";
  return el("li", {},
    each.text && el("p", { class: "tweet" }, each.text),
    each.proposition !== claim && el("p", { class: "muted" }, `Implies (${by}): ${each.proposition}`),
    each.model_proposition && each.model_proposition !== each.proposition && el("p", { class: "muted" }, `The model said: ${each.model_proposition}`),
    doubts(each.doubts),
    el("small", {}, facts, " ", webLink(each.link, "Open the post")));
}

const lead = (check) => el("li", {},
  el("p", {}, el("strong", {}, check.likely ? "Likely match" : "Possible match"), check.opposite && el("strong", { class: "alert" }, ", of the opposite claim"), ` (${percent(check.score)})`),
  el("p", {}, `“${check.claim}”`),
  el("small", {}, [check.rating && `That claim was rated: ${check.rating}`, check.date].filter(Boolean).join(" · "), " ", webLink(check.url, "Open the fact-check")));

function entry(row) {
  const times = (name) => `× ${row.factors[name].toFixed(2)} in the score`;
  const reason = (name, text, tone = "") => el("span", { class: `reason ${tone}`, title: times(name) }, text);
  const [shown, rest] = [row.shown.slice(0, 2), row.shown.slice(2)];
  const [first] = row.shown;
  const copied = () => [`Implied claim (${writer(row)}): ${row.claim}`, first.text && `Post: ${first.text}`, first.link].filter(Boolean).join("\n");
  const opposed = row.opposes.map((id) => byId.get(id)).filter(Boolean);
  return el("article", { class: "implicit_premise", id: `claim-${row.id}`, tabindex: -1 },
    el("div", { class: "meta" },
      el("strong", {}, `No. ${row.id.slice(1)}`),
      reason("count", counted(row.count, "post")),
      about.has_reach && reason("reach", `reach ${number(row.reach)}`),
      reason("checkable", `${percent(row.checkable)} checkable`),
      row.trend && reason("trend", row.trend === "new" ? "new" : `${row.trend}, ${number(row.before)} before`),
      row.doubted.length && reason("doubts", isDoubted(row) ? "doubted" : `${number(row.doubted.length)} doubted`, "alert"),
      el("a", { href: `#claim-${row.id}`, title: "Link to this claim" }, `#${row.id}`),
      copyButton(copied)),
    unsaid(`Implied claim · ${writer(row)} · the authors’ view, not a fact`, row.claim),
    el("div", { class: "why" },
      el("div", {},
        el("ul", { class: "posts" }, shown.map((each) => post(each, row.claim))),
        rest.length && folded(`${counted(rest.length, "more post")}${row.count > row.shown.length ? ` of ${number(row.count)}` : ""}`,
          () => el("ul", { class: "posts" }, rest.map((each) => post(each, row.claim))))),
      (opposed.length || row.checks.length || (about.span && row.count > 1)) && el("div", {},
        about.span && row.count > 1 && timeline(row.days, "This claim’s posts over time", 28),
        opposed.length && titled("Opposed by", list("ul", opposed, (other) => el("a", { href: `#claim-${other.id}` }, other.claim), (other) => counted(other.count, "post"))),
        row.checks.length && titled("Already checked? A lead, not a verdict", el("ul", { class: "posts checks" }, row.checks.map(lead))))));
}

heading(
  "Claims to check",
  `${counted(about.total, "claim")} from ${counted(about.posts, "post")} in ${about.sources}`,
  about.writers.length ? `The sentences were written by ${about.writers.map((name) => (name === "local" ? "the local model" : name)).join(", ")}, and grouped by a model. Read each beside its posts.` : "Grouped by a model.",
);
fill($("overview"), {}, [
  panel(section("The order", el("p", {},
    "A claim ranks higher the more posts make it, the further they reach, the more it is a matter of fact, and if it is new or rising. It ranks lower if all its posts have doubts."))),
  about.span && panel(section("Posts with a claim", timeline(about.days, "All posts with a claim over time", 50))),
]);
showList({
  noun: "claim",
  elsewhere: "claims.jsonl",
  filters: {
    kind: { title: "Kind", choices: { fact: ["Checkable", (row) => row.checkable >= 0.5], value: ["Values", (row) => row.checkable < 0.5] } },
    status: { title: "Show", choices: {
      recurring: ["Recurring", (row) => row.count > 1],
      ...(about.has_since && { growing: ["New or rising", (row) => row.factors.trend > 1] }),
      ...(about.has_checks && { checked: ["Likely checked", isChecked], unchecked: ["No likely check", (row) => !isChecked(row)] }),
      opposed: ["Opposed", (row) => row.opposes.length],
      undoubted: ["Without doubts", (row) => !isDoubted(row)],
    } },
  },
  orders: {
    "Best to check": null,
    "Most posts": (a, b) => b.count - a.count,
    "Furthest reach": (a, b) => b.reach - a.reach,
    "Most checkable": (a, b) => b.checkable - a.checkable,
  },
  words: (row) => [row.id, row.claim, ...row.shown.map((each) => `${each.id} ${each.text} ${each.proposition}`)].join(" "),
  entry,
  record: (row) => ({
    id: row.id, claim: row.claim, written_by: row.named_by, count: row.count, reach: row.reach, checkable: row.checkable,
    trend: row.trend, doubted: row.doubted.length, post: row.shown[0].text, url: row.shown[0].link,
  }),
});
