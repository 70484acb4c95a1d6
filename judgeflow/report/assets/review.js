// Review: one key for each decision, which the server has on disk before the page shows it.
const byAnchor = new Map(rows.map((row) => [`tweet-${row.id}`, row]));
let pending = Promise.resolve();

function reviewTools(row) {
  const tool = (text, key) => button(text, () => act(key, row), { "aria-keyshortcuts": key });
  const others = row.candidates?.slice(0, 9) ?? [];
  return el("div", { class: "tools" },
    others.length > 1 && el("ol", { class: "choices" }, others.map((each, i) => el("li", {}, tool(each.text, String(i + 1))))),
    tool("Accept", "a"), tool("Edit", "e"), tool("No argument", "n"), tool("Premise", "p"), tool("Conclusion", "c"));
}

// In turn, so that quick keys reach the file in the order in which they were pressed.
function save(path, body, done) {
  pending = pending.then(async () => {
    try {
      const reply = await fetch(`${path}${location.search}`, { method: "POST", body: JSON.stringify(body()) });
      if (!reply.ok) return tell(`Not saved: ${await reply.text()}`, true);
      const changed = await reply.json();
      changed.forEach(replaceRow);
      done(changed);
    } catch {
      tell("Not saved: judgeflow review is no longer running.", true);
    }
  });
}

function replaceRow(changed) {
  const id = `tweet-${changed.id}`;
  const row = Object.assign(byAnchor.get(id), { original: null, haystack: null }, changed);
  const hadFocus = $(id)?.contains(document.activeElement);
  $(id)?.replaceWith(entry(row));
  if (hadFocus) $(id).focus({ preventScroll: true });
}

function decide(row, choose, then = () => {}) {
  const body = () => ({ id: row.id, label: row.label, proposition: row.proposition, ...choose() });
  save("/correct", body, () => (tell("Saved"), then()));
}

const asArgument = (row, proposition) => () =>
  ({ proposition, label: [row.label, row.original?.label, "implicit_premise"].find((label) => label && label !== "none") });

function edit(row) {
  const article = $(`tweet-${row.id}`);
  const input = el("textarea", { rows: 2, maxlength: 2000, "aria-label": "The unstated sentence" }, row.proposition);
  const submit = () => input.value.trim() && decide(row, asArgument(row, input.value));
  const cancel = () => (form.remove(), article.focus());
  const form = el("div", { class: "tools editing" }, input, button("Save", submit), button("Cancel", cancel));
  input.addEventListener("keydown", (event) => {
    const action = !event.isComposing && { Enter: submit, Escape: cancel }[event.key];
    if (action) (event.preventDefault(), action());
  });
  if (!article.querySelector(".editing")) article.querySelector(".tools").before(form);
  article.querySelector("textarea").focus();
  input.setSelectionRange(input.value.length, input.value.length);
}

function move(row, side, more) {
  const target = row ? $(`tweet-${row.id}`)[side] : $("rows").firstElementChild;
  if (target) target.focus();
  else if (!$(more).hidden) $(more).click();
  document.activeElement.scrollIntoView({ block: "nearest" });
}

const undo = () => save("/undo", () => ({}), ([row]) => (tell("Undone"), $(`tweet-${row.id}`)?.focus()));

function act(key, row) {
  const candidate = /^[1-9]$/.test(key) && row?.candidates?.[key - 1];
  const label = { n: "none", p: "implicit_premise", c: "implicit_conclusion" }[key];
  if (key === "j") move(row, "nextElementSibling", "more");
  else if (key === "k") move(row, "previousElementSibling", "earlier");
  else if (key === "u") undo();
  else if (!row) return false;
  else if (key === "a") decide(row, () => ({}));
  else if (key === "e") edit(row);
  else if (label) decide(row, () => ({ label }));
  else if (candidate) decide(row, asArgument(row, candidate.text));
  else return false;
  return true;
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea")) return;
  if (act(event.key, byAnchor.get(event.target.closest("article")?.id))) event.preventDefault();
});

const KEYS = { "j k": "next, previous", a: "accept", "1–9": "pick a candidate", e: "edit", n: "no argument", "p c": "premise, conclusion", u: "undo" };
fill($("overview"), {}, [panel(section("Review",
  el("p", { class: "keys" }, Object.entries(KEYS).map(([key, text]) => el("span", {}, el("kbd", {}, key), ` ${text}`))),
  el("p", { class: "muted" }, "Each change goes to corrections.csv at once, and later runs and claims apply it.")))]);
$("download").before(button("Undo", undo));
if (!document.querySelector(".linked")) $("rows").firstElementChild?.focus({ preventScroll: true });
