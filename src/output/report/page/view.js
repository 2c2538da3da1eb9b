// The view lives in the address alone. Controls change the address, and the page is then drawn from
// it, so a link, a reload and Back need no code of their own.
"use strict";

const number = (count) => count.toLocaleString("en-US");
/** Marks an entry of the history as one that this page has shown. */
const SEEN = true;
const lists = [];
let view = new URLSearchParams();

/** Strings among the children become text nodes, so names from assemblies never become markup. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const listed = (key, from = view) => from.get(key)?.split(",") ?? [];
const withItem = (key, item, isIn) => listed(key).filter((it) => it !== item).concat(isIn ? item : []).join();

/** Sets parts of the view. A small change, such as a keystroke, is no stop on the way back. */
function change(parts, { isSmall = false } = {}) {
  const next = new URLSearchParams(view);
  for (const [key, value] of Object.entries(parts)) {
    if (value) next.set(key, value);
    else next.delete(key);
  }
  history[isSmall ? "replaceState" : "pushState"](SEEN, "", `#${next}`.replaceAll("%2C", ","));
  draw();
}

function draw() {
  view = new URLSearchParams(location.hash.slice(1));
  for (const control of document.querySelectorAll("input, select")) {
    const value = view.get(control.name) ?? "";
    if (control.type === "checkbox") control.checked = !listed(control.name).includes(control.value);
    else if (control.type === "radio") control.checked = control.value === value;
    else if (control.value !== value) control.value = value;
  }
  lists.forEach((list) => list.draw());
}

/** Brings what the address points at into view, and gives it the focus. */
function arrive() {
  const target = document.getElementById(view.get("at"));
  if (!target) return;
  target.scrollIntoView();
  focusOn(target);
}

function focusOn(node) {
  const control = node.matches("section") ? node : (node.querySelector("summary, button, a") ?? node);
  if (control.tabIndex < 0) control.tabIndex = -1;
  control.focus({ preventScroll: true });
}

/** The rows of a section, made a page at a time so that a corpus opens as fast as one assembly. */
class List {
  #items = [];
  #rows = [];
  #filter;

  /**
   * `select` gives the items for those `keys` of the view, and the first key narrows them to those
   * whose `words` hold all of its own. `row` makes `{ nodes, open }`, where `open(is)` is optional.
   */
  constructor(name, { page, keys = [], select, words, id = (item) => item.id, row }) {
    Object.assign(this, { name, page, keys, select, words, id, row });
    this.section = document.getElementById(name);
    [this.body, this.status, this.more] = [".rows", "output", ".pager button"].map((it) => this.section.querySelector(it));
    this.more.addEventListener("click", () => {
      const first = this.#rows.length;
      change({ [name]: first + page, at: name }, { isSmall: true });
      focusOn(this.#rows[first].nodes[0]);
      document.activeElement.scrollIntoView({ block: "nearest" });
    });
    lists.push(this);
  }

  draw() {
    const filter = JSON.stringify(this.keys.map((key) => view.get(key)));
    if (filter !== this.#filter) {
      this.#filter = filter;
      this.#items = this.#search(this.select());
      this.#rows = [];
      this.body.replaceChildren();
      this.body.scrollTop = 0;
    }
    const [items, rows, open] = [this.#items, this.#rows, new Set(listed("open"))];
    const needed = items.findLastIndex((it) => open.has(this.id(it)) || this.id(it) === view.get("at")) + 1;
    const shown = Math.min(items.length, Math.max(this.page, needed, Number(view.get(this.name)) || 0));
    rows.splice(shown).forEach(({ nodes }) => nodes.forEach((node) => node.remove()));
    for (const item of items.slice(rows.length, shown)) {
      rows.push(this.row(item, this.id(item), (isOpen) => this.#toggle(item, isOpen)));
      this.body.append(...rows.at(-1).nodes);
    }
    rows.forEach((row, at) => row.open?.(open.has(this.id(items[at]))));
    this.status.value = items.length ? `${number(shown)} of ${number(items.length)}` : "Nothing to show";
    this.more.hidden = shown === items.length;
    this.section.querySelector(".list")?.toggleAttribute("hidden", !items.length);
  }

  #search(items) {
    const wanted = (view.get(this.keys[0]) ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    this.texts ??= new Map();
    const text = (item) => this.texts.get(item) ?? this.texts.set(item, this.words(item).join(" ").toLowerCase()).get(item);
    return items.filter((item) => wanted.every((word) => text(item).includes(word)));
  }

  #toggle(item, isOpen) {
    // A row that is shown only because it is open must not vanish as it closes.
    const shown = this.#rows.length > this.page && this.#rows.length;
    change({ open: withItem("open", this.id(item), isOpen), [this.name]: shown, at: this.name }, { isSmall: true });
  }
}

/** Changes a list's filter or order, which starts it again from its first page. */
function refilter(list, parts, options) {
  change({ [list.name]: "", at: list.name, ...parts }, options);
}

function follow(link) {
  const linked = new URLSearchParams(link.hash.slice(1));
  const parts = Object.fromEntries(linked);
  if (parts.open) parts.open = withItem("open", parts.open, true);
  // No earlier filter may hide what a link leads to.
  const list = lists.find((it) => it.keys.some((key) => linked.has(key)));
  if (list) refilter(list, { ...Object.fromEntries(list.keys.map((key) => [key, ""])), ...parts });
  else change(parts);
  arrive();
}

function start() {
  let typingIn;
  document.addEventListener("input", ({ target }) => {
    const { name, type, value, checked } = target;
    const list = lists.find((it) => it.keys.includes(name));
    refilter(list, { [name]: type === "checkbox" ? withItem(name, value, !checked) : value }, { isSmall: typingIn === target });
    typingIn = type === "search" && target;
  });
  document.addEventListener("focusout", () => (typingIn = undefined));
  document.addEventListener("submit", (event) => event.preventDefault());
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    follow(link);
  });
  window.addEventListener("popstate", ({ state }) => {
    typingIn = undefined;
    draw();
    // On the way back the browser restores the scroll. An address that was typed has none.
    if (!state) arrive();
    history.replaceState(SEEN, "");
  });
  draw();
  if (!history.state) arrive();
  history.replaceState(SEEN, "");
}
