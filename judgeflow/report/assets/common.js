"use strict";
const $ = (id) => document.getElementById(id);
const about = JSON.parse($("about").textContent);
const rows = JSON.parse($("data").textContent);

// Children that are strings become text nodes, so nothing from a tweet or a model is ever markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(3).filter((child) => child));
  return node;
}
const el = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const number = (n) => n.toLocaleString("en");
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(100 * share)}%`;
const distinct = (values) => [...new Set(values)].filter(Boolean).sort();
const section = (title, ...body) => [el("h2", {}, title), ...body];
const titled = (title, ...body) => [el("h3", {}, title), ...body];
const panel = (...sections) => el("div", { class: "panel" }, ...sections);
const list = (tag, items, text, note = () => "") =>
  el(tag, {}, items.map((item) => el("li", {}, text(item), note(item) && el("small", {}, note(item)))));
const webLink = (url, text) =>
  /^https?:\/\//i.test(url) && el("a", { class: "source", href: url, rel: "noopener noreferrer", target: "_blank" }, text);
const doubts = (reasons) => reasons?.length && el("p", { class: "alert doubts" }, `Doubt: ${reasons.join("; ")}`);
const unsaid = (caption, sentence) =>
  el("div", { class: "unsaid" }, el("p", { class: "caption" }, caption), el("p", { class: "sentence" }, sentence));

function button(text, action, attributes = {}) {
  const node = el("button", { type: "button", ...attributes }, text);
  node.addEventListener("click", action);
  return node;
}

// `body` is built when it is first opened.
function folded(summary, body) {
  const node = el("details", {}, el("summary", {}, summary));
  node.addEventListener("toggle", () => fill(node, {}, [body()]), { once: true });
  return node;
}

function bar(name, share, figure, tone = "") {
  const filled = el("i", {});
  filled.style.width = `${100 * share}%`;
  return el("div", { class: `bar ${tone}` }, el("span", {}, name), el("span", { class: "track" }, filled), el("b", {}, figure));
}

function table(head, body) {
  const line = (cells, tag) => el("tr", {}, cells.map((cell, i) => el(i ? tag : "th", {}, typeof cell === "number" ? String(cell) : cell)));
  return el("table", {}, line(head, "th"), body.map((cells) => line(cells, "td")));
}

function tell(message, isAlert = false) {
  $("told").textContent = message;
  $("told").className = isAlert ? "alert" : "";
  clearTimeout(tell.timer);
  if (!isAlert) tell.timer = setTimeout(() => ($("told").textContent = ""), 3000);
}

function heading(title, lead, models) {
  $("title").textContent = title;
  document.title = `${title} · judgeflow`;
  $("lead").textContent = lead;
  $("models").textContent = models;
}

const copyButton = (text) =>
  button("Copy", () => navigator.clipboard.writeText(text()).then(() => tell("Copied"), () => tell("The browser refused to copy", true)));

// An apostrophe keeps a spreadsheet from running a cell as a formula.
function download(name, records) {
  const cell = (value) => `"${String(value ?? "").replace(/^(?='*(?:[\t\r]|\s*[=+\-@＝＋－＠]))/, "'").replaceAll('"', '""')}"`;
  const lines = [Object.keys(records[0] ?? {}), ...records.map(Object.values)].map((cells) => cells.map(cell).join(","));
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" }));
  el("a", { href, download: name }).click();
}
