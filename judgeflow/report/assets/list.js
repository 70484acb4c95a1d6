// The searchable list. Its filters live in the address, as #label=none&search=bus or #tweet-7.
const PAGE = 100;
const plain = (text) =>
  text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[‘’‚‛′ʼ]/g, "'").replace(/[“”„‟″«»]/g, '"').toLowerCase();

// filters: {id: {title, choices: {value: [text, test]}}}. orders: {text: comparison}.
function showList({ noun, filters, orders, words, entry, record, elsewhere }) {
  let [matching, first, next, address] = [rows, 0, 0, null];
  const anchor = (row) => `${noun}-${row.id}`;
  const select = (id, title, options) =>
    el("label", {}, title, el("select", { id }, options.map(([value, text]) => new Option(text, value))));
  fill($("controls"), {}, [
    Object.entries(filters).map(([id, { title, choices }]) =>
      select(id, title, [["", "All"], ...Object.entries(choices).map(([value, [text]]) => [value, text])])),
    select("order", "Order", Object.keys(orders).map((text, i) => [i ? text : "", text])),
  ]);
  const controls = [...$("controls").elements];

  function show(from, to, place) {
    const entries = matching.slice(from, to).map(entry);
    $("rows")[place](...entries);
    [first, next] = [Math.min(first, from), Math.max(next, to)];
    $("earlier").hidden = !first;
    $("more").hidden = next >= matching.length;
    return entries;
  }

  function refresh(linked) {
    const tests = Object.entries(filters).map(([id, { choices }]) => choices[$(id).value]?.[1]).filter(Boolean);
    const terms = plain($("search").value).split(/\s+/).filter(Boolean);
    matching = rows
      .filter((row) => tests.every((test) => test(row)) && terms.every((term) => (row.haystack ??= plain(words(row))).includes(term)))
      .sort(orders[$("order").value] ?? (() => 0));
    const cut = about.total > rows.length && `. This page holds only the first ${number(rows.length)} of ${number(about.total)}; ${elsewhere} has them all.`;
    $("count").textContent = `${number(matching.length)} of ${counted(rows.length, noun)}${cut || ""}`;
    $("rows").replaceChildren();
    first = next = Math.max(0, matching.indexOf(linked) - (matching.indexOf(linked) % PAGE));
    show(first, first + PAGE, "append");
  }

  function followAddress() {
    address = location.hash;
    const linked = rows.find((row) => address === `#${encodeURIComponent(anchor(row))}`);
    const chosen = new URLSearchParams(linked ? "" : address.slice(1));
    for (const control of controls) {
      control.value = chosen.get(control.id) ?? "";
      if (control.selectedIndex < 0) control.value = "";
    }
    refresh(linked);
    const node = linked && $(anchor(linked));
    if (!node) return;
    node.classList.add("linked");
    node.querySelector("details")?.setAttribute("open", "");
    node.scrollIntoView();
    node.focus({ preventScroll: true });
  }

  let lastChanged;
  $("controls").addEventListener("input", ({ target }) => {
    const chosen = new URLSearchParams(controls.filter((each) => each.value).map((each) => [each.id, each.value]));
    const isStillTyping = target.id === "search" && lastChanged === target;
    history[isStillTyping ? "replaceState" : "pushState"](null, "", `#${chosen}`);
    [lastChanged, address] = [target, location.hash];
    refresh();
  });
  addEventListener("popstate", () => {
    lastChanged = null;
    if (address !== location.hash) followAddress();
  });
  $("controls").addEventListener("submit", (event) => event.preventDefault());
  const showMore = () => show(next, next + PAGE, "append")[0]?.focus();
  $("more").addEventListener("click", showMore);
  $("earlier").addEventListener("click", () => show(first - PAGE, first, "prepend").at(-1).focus());
  $("download").addEventListener("click", () => download(`${noun}s.csv`, matching.map(record)));
  followAddress();
}
