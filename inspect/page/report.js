"use strict";
// The data is a pageData of report.go. Its texts reach the page only as text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const traces = data.Traces;
const byId = id => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (value !== null) node.setAttribute(name, value);
  }
  node.append(...children.flat());
  return node;
}
const make = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const draw = (tag, attributes = {}, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const duration = ms => ms >= 1000 ? `${(ms / 1000).toFixed(2)} s` : `${Math.round(ms)} ms`;
const sentence = text => text.split("`").map((part, i) => i % 2 ? make("code", {}, part) : part);
const where = line => line < 0 ? "a builtin" : `${data.Lines[line].File}:${data.Lines[line].Number}`;
const traceLink = index => make("a", {href: `#trace-${index}`}, `trace ${traces[index].Number}`);
const clip = (text, length) => text.length > length ? "…" + text.slice(1 - length) : text;

function share(ms) {
  const percent = 100 * ms / (data.Time || 1);
  return `${percent.toFixed(percent < 9.95 ? 1 : 0)}%`;
}

// rove makes one of a group of buttons its only stop for the Tab key.
function rove(group, button) {
  for (const other of group.querySelectorAll('[tabindex="0"]')) other.tabIndex = -1;
  if (button) button.tabIndex = 0;
}

function showTime() {
  const stats = data.Stats;
  byId("title").textContent = data.Title;
  byId("summary").textContent = (data.Time ? `${duration(data.Time)} of CPU time.` : "The run was too short to take a sample.") +
    ` ${count(traces.length, "trace")} with ${Math.ceil(stats.CodeBytes / 1024).toLocaleString("en")} KB of machine code,` +
    ` ${count(stats.Exits, "exit")} to the interpreter, and ${count(stats.Invalidations, "invalidation")}.`;
  byId("bar").hidden = !data.Time;
  data.States.forEach((state, i) => {
    if (!state.Time) return;
    const colour = `background: var(--state${i})`;
    byId("bar").append(make("div", {style: `flex: ${state.Time}; ${colour}`, title: state.Name}));
    byId("legend").append(make("li", {}, make("i", {style: colour}), make("b", {}, share(state.Time)), " ", state.Name));
  });
}

function showLines() {
  const atFirst = 6, maxChanges = 50;
  const items = data.Hot.map((hot, rank) => {
    const line = data.Lines[hot.Line];
    return make("li", {hidden: rank < atFirst ? null : "", tabindex: -1},
      make("div", {class: "share"}, share(line.Time)),
      make("div", {},
        make("b", {}, where(hot.Line)), make("span", {class: "quiet"}, ` in ${line.Function}`), hot.Traces.map(traceLink),
        line.Text ? make("code", {class: "source"}, line.Text) : "",
        make("ul", {}, hot.Reasons.map(reason => make("li", {}, sentence(reason))))));
  });
  byId("hot").append(...items);
  const more = byId("more-lines");
  more.hidden = items.length <= atFirst;
  more.onclick = () => {
    for (const item of items) item.hidden = false;
    more.hidden = true;
    items[atFirst].focus();
  };
  const changes = data.Changes;
  byId("changes").hidden = !changes.length;
  byId("changes").firstElementChild.textContent = `${count(changes.length, "line")} invalidated compiled code`;
  byId("changes").lastElementChild.append(...changes.slice(0, maxChanges).map(change => make("li", {},
    make("b", {}, where(change.Line)), " ", make("code", {}, data.Lines[change.Line].Text), ` – ${change.What}, which threw away ${count(change.Traces, "trace")}.`)));
}

// showFlame draws the last node of a path at full width, below the others.
function showFlame(path, focus) {
  const rowHeight = 21, narrowest = 0.002, maxRows = 26, shownAbove = 3;
  const flame = byId("flame"), root = path.at(-1), rows = [];
  const add = (nodes, row, left, width, above) => {
    const node = nodes.at(-1), label = `${node.Name}: ${share(node.Time)}, ${duration(node.Time)}`;
    const hue = node.Builtin ? 215 : 12 + [...node.Name].reduce((sum, c) => sum + c.charCodeAt(0), 0) % 36;
    const tell = () => { byId("flame-status").textContent = label; };
    const button = make("button", {
      style: `top: ${row * rowHeight}px; left: ${100 * left}%; width: ${100 * width}%; --hue: ${hue}`,
      class: above ? "above" : width < 0.02 ? "narrow" : null, title: label, "aria-label": label, tabindex: -1,
      onclick: () => showFlame(nodes, true), onmouseenter: tell, onfocus: () => { tell(); rove(flame, button); },
    }, width < 0.02 ? "" : node.Name);
    (rows[row] ??= []).push(Object.assign(button, {row, left, right: left + width}));
    if (above || row === maxRows) return;
    for (const child of [...node.Children].sort((a, b) => b.Time - a.Time)) {
      const part = child.Time / root.Time;
      if (part >= narrowest) add([...nodes, child], row + 1, left, part, false);
      left += part;
    }
  };
  const first = Math.max(path.length - 1 - shownAbove, 0);
  for (let i = first; i < path.length; i++) add(path.slice(0, i + 1), i - first, 0, 1, i < path.length - 1);
  flame.replaceChildren(...rows.flat());
  flame.style.height = `${rows.length * rowHeight}px`;
  const start = rows[path.length - 1 - first][0];
  rove(flame, start);
  if (focus) start.focus();
  flame.onkeydown = event => {
    const {row, left, right} = event.target, beside = step => rows[row][rows[row].indexOf(event.target) + step];
    const overlaps = other => other.left < right - 1e-9 && other.right > left + 1e-9;
    const moves = {ArrowLeft: beside(-1), ArrowRight: beside(1), ArrowUp: rows[row - 1]?.find(overlaps), ArrowDown: rows[row + 1]?.find(overlaps)};
    if (event.key === "Escape") showFlame(path.slice(0, 1), true);
    else if (event.key in moves) moves[event.key]?.focus();
    else return;
    event.preventDefault();
  };
}

let selected = -1;
const byTime = traces.map((_, index) => index).sort((a, b) => traces[b].Time - traces[a].Time || a - b);
const sidesOf = traces.map(() => []);
for (const index of byTime) sidesOf[traces[index].Parent]?.push(index);

function describe(trace) {
  return trace.Start < 0 ? "a builtin" : `${where(trace.Start)} in ${data.Lines[trace.Start].Function}`;
}

function showList() {
  const maxRows = 200, list = byId("list"), wanted = byId("filter").value.trim().toLowerCase();
  const matches = byTime.filter(i => String(traces[i].Number) === wanted || !/^\d+$/.test(wanted) && describe(traces[i]).toLowerCase().includes(wanted));
  list.replaceChildren(...matches.slice(0, maxRows).map(i => make("button",
    {"data-trace": i, tabindex: -1, onclick: () => select(i), onfocus: event => rove(list, event.target)},
    make("b", {}, `#${traces[i].Number}`), make("span", {}, share(traces[i].Time)), make("span", {}, describe(traces[i])))));
  byId("list-status").textContent = matches.length > maxRows ?
    `The ${maxRows} that took longest, of ${count(matches.length, "trace")}.` : `${count(matches.length, "trace")}.`;
  markList();
}

function markList() {
  const list = byId("list"), current = list.querySelector(`[data-trace="${selected}"]`);
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  current?.setAttribute("aria-current", "true");
  rove(list, current ?? list.firstElementChild);
}

// family returns the tree that a trace belongs to. A large one is cut down to what is near the trace.
function family(index) {
  const maxNodes = 60, kept = new Set();
  let root = index;
  for (kept.add(root); traces[root].Parent >= 0; kept.add(root)) root = traces[root].Parent;
  for (const near of kept) for (const side of sidesOf[near]) if (kept.size < maxNodes) kept.add(side);
  const grow = i => {
    const trace = traces[i], sides = sidesOf[i].filter(side => kept.has(side)), hidden = sidesOf[i].length - sides.length;
    const label = exit => `exit ${exit} · ${(trace.Exits.find(e => e.Number === exit)?.Count ?? 0).toLocaleString("en")}×`;
    const bare = trace.Exits.filter(exit => !sidesOf[i].some(side => traces[side].Exit === exit.Number));
    const children = [
      ...sides.map(side => ({...grow(side), label: label(traces[side].Exit)})),
      ...bare.sort((a, b) => b.Count - a.Count).slice(0, i === index ? 4 : 0).map(exit => ({text: "interpreter", label: label(exit.Number)})),
    ];
    if (hidden) children.push({text: `${count(hidden, "more side trace")}`});
    if (trace.Link >= 0) children.push({index: trace.Link, jump: true});
    return {index: i, children};
  };
  return grow(root);
}

function showGraph(index) {
  const width = 150, height = 36, column = 260, row = 44, margin = 10, shapes = [];
  let rows = 0, columns = 0, current;
  const place = (node, depth) => {
    const x = margin + depth * column, y = margin + rows * row, middle = y + height / 2;
    columns = Math.max(columns, depth);
    if (!node.children?.length) rows++;
    const trace = traces[node.index], isCurrent = node.index === index && !node.jump;
    if (isCurrent) current = {x, y};
    shapes.push(!trace ? draw("text", {x: x + 4, y: middle + 4, class: "quiet"}, node.text) :
      draw("a", {href: `#trace-${node.index}`, "aria-current": isCurrent ? "true" : null},
        draw("rect", {x, y, width, height, rx: 4}),
        draw("text", {x: x + 8, y: y + 15}, `#${trace.Number} · ${share(trace.Time)}`),
        draw("text", {x: x + 8, y: y + 29, class: "quiet"}, clip(where(trace.Start), 22))));
    for (const child of node.children ?? []) {
      const to = place(child, depth + 1);
      shapes.push(draw("path", {d: `M${x + width} ${middle}h10V${to}H${x + column - 2}`, class: child.jump ? "jump" : null, "marker-end": "url(#arrow)"}),
        draw("text", {x: x + width + 14, y: to - 5, class: "quiet"}, child.label ?? ""));
    }
    return middle;
  };
  place(family(index), 0);
  const graph = byId("graph"), arrow = draw("marker", {id: "arrow", markerWidth: 7, markerHeight: 7, refX: 6, refY: 3, orient: "auto"}, draw("path", {d: "M0 0L6 3L0 6z"}));
  graph.replaceChildren(draw("svg", {width: columns * column + width + 2 * margin, height: rows * row + margin, role: "group", "aria-label": "Traces and exits"}, arrow, shapes));
  graph.scrollTo(current.x - column - margin, current.y - 2 * row);
}

// mark highlights the rows of a source line in all panes, and scrolls the others to it.
function mark(line, from) {
  for (const pane of byId("panes").querySelectorAll(".rows")) {
    for (const row of pane.children) row.classList.toggle("marked", line >= 0 && row.line === line);
    const first = pane.querySelector(".marked");
    if (first && pane !== from) pane.scrollTop = first.offsetTop - pane.clientHeight / 4;
  }
}

function pane(title, rows) {
  const box = make("div", {class: "rows", tabindex: 0, role: "listbox", "aria-label": title});
  let current = -1;
  const choose = i => {
    box.children[current]?.removeAttribute("aria-selected");
    current = Math.max(0, Math.min(i, rows.length - 1));
    const row = box.children[current];
    if (!row) return;
    row.setAttribute("aria-selected", "true");
    box.setAttribute("aria-activedescendant", row.id);
    box.scrollTop = Math.min(Math.max(box.scrollTop, row.offsetTop + row.offsetHeight - box.clientHeight), row.offsetTop);
    mark(row.line, box);
  };
  rows.forEach(([line, ...content], i) => box.append(
    Object.assign(make("div", {role: "option", id: `${title[0]}${i}`, onclick: () => choose(i)}, content), {line})));
  box.onkeydown = event => {
    const step = {ArrowDown: 1, ArrowUp: -1, PageDown: 20, PageUp: -20, Home: -Infinity, End: Infinity}[event.key];
    if (!step) return;
    choose(current + step);
    event.preventDefault();
  };
  return make("div", {}, make("h4", {}, title), box);
}

function unpack(packed) {
  const rows = [];
  for (let i = 0; i < packed.length; i += 3) {
    const offset = packed[i + 2] < 0 ? "" : make("i", {}, packed[i + 2].toString(16).padStart(4, "0") + " ");
    rows.push([packed[i + 1], offset, data.Texts[packed[i]]]);
  }
  return rows;
}

function ending(trace) {
  if (trace.Link >= 0) return ["It ends with a jump to ", traceLink(trace.Link), "."];
  const words = {
    loop: "It loops.", return: "It ends with a return.", call: "It ends with an indirect call.", interpreter: "It ends in the interpreter.",
    "up-recursion": "It calls itself.", "tail-recursion": "It calls itself.",
  };
  return [words[trace.Ending] ?? `It goes on at ${trace.Ending.replace("-> ", "")}.`];
}

function select(index) {
  const trace = traces[selected = index], bytecode = unpack(trace.Bytecode);
  markList();
  showGraph(index);
  byId("trace").hidden = false;
  byId("trace-title").textContent = `Trace ${trace.Number}: ${describe(trace)}`;
  byId("trace-facts").replaceChildren(`${share(trace.Time)} of the time, ${count(trace.Size, "byte")}. `,
    ...trace.Parent < 0 ? [] : [`It starts at exit ${trace.Exit} of `, traceLink(trace.Parent), ". "], ...ending(trace),
    trace.Discarded ? ` It was discarded: ${trace.Discarded}.` : "");
  byId("exits").replaceChildren(...[...trace.Exits].sort((a, b) => b.Count - a.Count).map(exit => {
    const side = sidesOf[index].findLast(i => traces[i].Exit === exit.Number);
    return make("li", {}, make("b", {}, `Exit ${exit.Number}`), ` at ${where(exit.Line)}, ${count(exit.Count, "time")}`,
      side === undefined ? "" : [", then to ", traceLink(side)], ". ", sentence(exit.Why));
  }));
  let file;
  const source = [...new Set(bytecode.map(row => row[0]))].filter(line => line >= 0).flatMap(i => {
    const line = data.Lines[i], heading = line.File === file ? [] : [[-1, make("i", {}, file = line.File)]];
    return [...heading, [i, make("b", {}, (line.Time ? share(line.Time) : "").padStart(4)), make("i", {}, `${String(line.Number).padStart(5)} `), line.Text]];
  });
  byId("panes").replaceChildren(pane("Source", source), pane("Bytecode", bytecode), pane("IR", unpack(trace.IR)), pane("Machine code", unpack(trace.Machine)));
}

function follow(hash) {
  const index = /^#trace-(\d+)$/.exec(hash)?.[1];
  if (!traces[index]) return;
  select(Number(index));
  byId("trace-title").focus({preventScroll: true});
  byId("traces").scrollIntoView();
}

showTime();
showLines();
if (data.Time) showFlame([data.Flame], false);
byId("calls").hidden = !data.Time;
byId("filter").oninput = showList;
byId("list").onkeydown = event => {
  const moves = {ArrowDown: event.target.nextElementSibling, ArrowUp: event.target.previousElementSibling};
  if (!(event.key in moves)) return;
  moves[event.key]?.focus();
  moves[event.key]?.click();
  event.preventDefault();
};
showList();
if (traces.length) select(byTime[0]);
addEventListener("hashchange", () => follow(location.hash));
// A link to where the page already is changes no hash.
addEventListener("click", event => {
  if (event.target.closest("a")?.getAttribute("href") === location.hash) follow(location.hash);
});
follow(location.hash);
