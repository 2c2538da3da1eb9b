// What the rows of each list look like.

const data = JSON.parse(document.getElementById("data").textContent);
const rules = new Map(data.rules.map((rule) => [rule.id, rule]));
const LEVELS = ["error", "warning", "note"];

const styled = (tag, className, ...children) => element(tag, { className }, ...children);
const faint = (text) => styled("span", "faint path", text);
const link = (parts, ...children) => element("a", { href: `#${new URLSearchParams(parts)}` }, ...children);
const linkTo = ({ id, rule }, ...children) => link({ rule, open: id, at: id }, ...children);

/** Text in which backticks enclose code. A backtick before a digit is the arity of a generic type. */
function withCode(text) {
  const parts = text.split(/(?<![^\s(])`((?:[^`]|`(?=\d))+)`/);
  return parts.map((part, index) => (index % 2 ? element("code", {}, part) : part));
}

function stepList(steps) {
  const list = element("ol", {});
  for (const { name, message, place, grows } of steps) {
    const sentence = [element("code", {}, name), " ", ...withCode(message), grows ? " (grows)" : ""];
    list.append(styled("li", grows ? "grows" : "", ...sentence, faint(place)));
  }
  return list;
}

const stepWords = ({ steps }) => steps.map(({ name, message, place }) => `${name} ${message} ${place}`);

/** Fills a panel when it is first opened. */
const filler = (panel, content) => (isOpen) => isOpen && !panel.hasChildNodes() && panel.append(...content());

function findingDetails({ id, rule, help, steps, cycle, copies }) {
  const paragraph = (label, text) => styled("p", "prose", element("b", {}, label), ...withCode(text));
  return [
    steps.length && stepList(steps),
    cycle && element("p", {}, link({ at: `graph-${id}` }, "See the graph")),
    copies.length && paragraph("Copies: ", copies.join("\n")),
    paragraph("Cause: ", rules.get(rule).cause),
    paragraph("Cure: ", help ?? rules.get(rule).cure),
  ].filter(Boolean);
}

const badge = ({ level, rule }) => styled("span", "badge", `${level} · ${rule}`);

function findingRow(finding, id, toggle) {
  const summary = element("summary", {}, badge(finding), " ", ...withCode(finding.message), faint(finding.place));
  const panel = element("div", {});
  const row = element("details", { id, className: `finding ${finding.level}` }, summary, panel);
  const fill = filler(panel, () => findingDetails(finding));
  summary.addEventListener("click", (event) => {
    event.preventDefault();
    toggle(!row.open);
  });
  return { nodes: [row], open: (isOpen) => fill((row.open = isOpen)) };
}

function linkingRow(finding) {
  const text = linkTo(finding, ...withCode(finding.message));
  return { nodes: [styled("li", `finding ${finding.level}`, badge(finding), " ", text, faint(finding.place))] };
}

/** A column of members, with an edge from the last back up to the first. Labels wrap, and are never cut. */
function graph(finding, id) {
  const { steps } = finding;
  const node = ({ name, message, grows }, at) => {
    // The edge already points at the next member.
    const next = ` \`${steps[(at + 1) % steps.length].name}\``;
    const label = withCode(message.endsWith(next) ? message.slice(0, -next.length) : message);
    const edge = styled("p", grows ? "edge grows" : "edge", element("b", {}, grows ? "grows: " : ""), ...label);
    return element("li", {}, styled("code", "node", name), edge);
  };
  const caption = element("figcaption", {}, badge(finding), " ", linkTo(finding, "See the finding"), faint(finding.place));
  return { nodes: [element("figure", { id, className: `card ${finding.level}` }, caption, styled("ol", "graph", ...steps.map(node)))] };
}

/** A row of a table about one assembly, and the panel that opens under it. */
function assemblyRow({ name, path }, id, toggle, cells, content) {
  const button = element("button", { type: "button" }, name);
  const row = element("tr", { id, className: "assembly" }, element("th", { scope: "row" }, button, faint(path)), ...cells);
  const panel = element("div", { id: `${id}-panel`, className: "panel" });
  const under = element("tr", {}, element("td", { colSpan: row.cells.length }, panel));
  const fill = filler(panel, content);
  button.setAttribute("aria-controls", panel.id);
  row.addEventListener("click", (event) => event.target.closest("a") || toggle(under.hidden));
  const open = (isOpen) => {
    button.setAttribute("aria-expanded", isOpen);
    under.hidden = !isOpen;
    fill(isOpen);
  };
  return { nodes: [row, under], open };
}

function capabilityRow(assembly, id, toggle) {
  const cell = (capability) => {
    const it = assembly.capabilities.find(({ name }) => name === capability);
    if (!it) return element("td", {});
    const mark = link({ open: id, at: `${id}-${capability}` }, (it.direct ? "●" : "○") + (it.on_load ? "!" : ""));
    mark.title = mark.ariaLabel = `${capability}: ${it.manner}`;
    return styled("td", it.on_load ? "mark error" : "mark", mark);
  };
  const path = ({ name, manner, targets, steps }) =>
    element("div", { id: `${id}-${name}` }, element("h3", {}, name, styled("span", "faint", ` ${manner}`)),
      element("p", {}, ...withCode(targets)), stepList(steps));
  return assemblyRow(assembly, id, toggle, data.capabilities.map(cell), () => assembly.capabilities.map(path));
}

function listing({ title, total, columns, rows, command }) {
  const heading = (text) => element("th", { scope: "col" }, text);
  const cell = (text, column) => {
    const node = element("td", {}, text);
    node.dataset.column = columns[column];
    return node;
  };
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...columns.map(heading))),
    element("tbody", {}, ...rows.map((cells) => element("tr", {}, ...cells.map(cell)))));
  const rest = rows.length < total ? `These are the first ${number(rows.length)}. For all, run ${command}.` : "";
  return [
    element("h3", {}, title, styled("span", "faint", ` (${number(total)})`)),
    styled("p", "faint", ...withCode(rest)),
    element("div", { className: "listing", tabIndex: 0, role: "region", ariaLabel: title }, table),
  ];
}

function figuresRow(assembly, id, toggle) {
  const { path, version, framework, figures, listings } = assembly;
  const cell = (column) => {
    const [figure, level] = [figures[column], LEVELS.find((it) => `${it}s` === column)];
    const view = { assembly: path, hide: LEVELS.filter((it) => it !== level), at: "findings" };
    return styled("td", figure ? "" : "faint", figure && level ? link(view, number(figure)) : number(figure));
  };
  const cells = [styled("td", "text", version), styled("td", "text", framework), ...data.columns.map(cell)];
  return assemblyRow(assembly, id, toggle, cells, () => (listings.length ? listings.flatMap(listing) : ["Nothing is planned for it."]));
}

const sorters = [...document.querySelectorAll("[data-sort]")];
const isFigure = (column) => data.columns.includes(column);

/** The column that the assemblies are sorted by. In the address, a minus means descending. */
function sorting() {
  const [, minus, column] = (view.get("sort") ?? "").match(/^(-?)(.*)/);
  return sorters.some((it) => it.dataset.sort === column) ? { column, sign: minus ? -1 : 1 } : { column: "errors", sign: -1 };
}

function sortedAssemblies() {
  const { column, sign } = sorting();
  for (const { dataset, parentNode } of sorters) {
    parentNode.ariaSort = dataset.sort === column ? (sign > 0 ? "ascending" : "descending") : null;
  }
  const collator = new Intl.Collator("en", { numeric: true });
  // A tie is broken by the columns that follow, such as errors by warnings.
  const columns = data.columns.slice(data.columns.indexOf(column));
  const compare = isFigure(column)
    ? (a, b) => columns.reduce((order, it) => order || a.figures[it] - b.figures[it], 0)
    : (a, b) => collator.compare(a[column], b[column]);
  return data.assemblies.toSorted((a, b) => sign * compare(a, b));
}

new List("linking", {
  page: 5,
  select: () => data.findings.filter(({ rule }) => rules.get(rule).is_linking),
  id: ({ id }) => `link-${id}`,
  row: linkingRow,
});

new List("findings", {
  page: 50,
  keys: ["text", "rule", "assembly", "hide"],
  select() {
    const [rule, path, hidden] = [view.get("rule"), view.get("assembly"), listed("hide")];
    const assembly = data.assemblies.findIndex((it) => it.path === path);
    return data.findings.filter((it) =>
      !hidden.includes(it.level) && (!rule || it.rule === rule) && (!path || it.assemblies.includes(assembly)));
  },
  words: (it) => [it.rule, it.message, it.place, it.key, it.copies.join(" "), stepWords(it).join(" ")],
  row: findingRow,
});

new List("capabilities", {
  page: 20,
  keys: ["can"],
  select: () => data.assemblies.filter((it) => it.capabilities.length),
  words: ({ name, path, capabilities }) => [name, path, ...capabilities.flatMap((it) => [it.name, it.targets, ...stepWords(it)])],
  id: ({ id }) => `can-${id}`,
  row: capabilityRow,
});

new List("cycles", { page: 6, select: () => data.findings.filter((it) => it.cycle), id: ({ id }) => `graph-${id}`, row: graph });

const assemblies = new List("assemblies", {
  page: 50,
  keys: ["name", "sort"],
  select: sortedAssemblies,
  words: ({ name, path, version, framework }) => [name, path, version, framework],
  row: figuresRow,
});

for (const button of sorters) {
  button.addEventListener("click", () => {
    const [{ column, sign }, chosen] = [sorting(), button.dataset.sort];
    const isDescending = chosen === column ? sign > 0 : isFigure(chosen);
    refilter(assemblies, { sort: (isDescending ? "-" : "") + chosen });
  });
}

const withFindings = data.assemblies.filter(({ figures }) => LEVELS.some((level) => figures[`${level}s`]));
for (const { name, path } of withFindings.toSorted((a, b) => a.name.localeCompare(b.name, "en"))) {
  document.querySelector("[name=assembly]").add(new Option(`${name} (${path})`, path));
}

start();
