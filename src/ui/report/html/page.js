// The page is whole without this script. It adds the treemap, sorting, the filter and the copy buttons.
// Users' text is only ever read from and written to textContent.
"use strict";

function element(tag, properties = {}) {
  return Object.assign(document.createElement(tag), properties);
}

// The treemap

const HEADING = 22;
const INSET = 3;

function readEntries(list, parent) {
  const entries = [...(list?.children ?? [])].map((item) => {
    const [name, size, count, below] = item.children;
    const entry = { parent, name: name.textContent, size: size.textContent, count: count.textContent };
    return Object.assign(entry, { bytes: Number(item.dataset.bytes), hue: item.dataset.hue, children: readEntries(below, entry) });
  });
  return entries.sort((a, b) => b.bytes - a.bytes);
}

// Fills the box with rows along its shorter side. A row takes entries while that brings them nearer to squares.
function squarify(entries, { x, y, width, height }) {
  const scale = (width * height) / entries.reduce((sum, entry) => sum + entry.bytes, 0);
  const areas = entries.map((entry) => entry.bytes * scale);
  const placed = [];
  for (let start = 0; start < entries.length && Math.min(width, height) >= 1; ) {
    const side = Math.min(width, height);
    const worst = (sum, least) => Math.max((side * side * areas[start]) / (sum * sum), (sum * sum) / (side * side * least));
    let [end, sum] = [start + 1, areas[start]];
    while (end < areas.length && worst(sum + areas[end], areas[end]) <= worst(sum, areas[end - 1])) sum += areas[end++];
    const [thickness, isColumn] = [sum / side, width >= height];
    for (let along = 0; start < end; start++) {
      const length = areas[start] / thickness;
      const box = isColumn ? { x, y: y + along, width: thickness, height: length } : { x: x + along, y, width: length, height: thickness };
      placed.push([entries[start], box]);
      along += length;
    }
    if (isColumn) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
  }
  return placed;
}

function lineage(entry) {
  return entry ? [...lineage(entry.parent), entry] : [];
}

// A folder that is all but filled by one entry is drawn as that entry, which saves a frame.
function innermost(entry, name) {
  const [first] = entry.children;
  return first?.children.length > 0 && first.bytes > 0.99 * entry.bytes ? innermost(first, `${name}/${first.name}`) : [entry, name];
}

function startTreemap() {
  const [map, trail] = [document.getElementById("treemap"), document.getElementById("trail")];
  const all = { name: "Everything" };
  all.children = readEntries(document.getElementById("tree"), all);
  if (all.children.length === 0) return;
  const top = all.children.length === 1 && all.children[0].children.length > 0 ? all.children[0] : all;
  top.parent = undefined;
  let shown = top;

  function tiles(entries, room) {
    return squarify(entries, room).flatMap(([outer, { x, y, width, height }]) => {
      if (Math.min(width, height) < 3) return [];
      const [entry, name] = innermost(outer, outer.name);
      const isOpen = entry.children.length > 0 && width > 90 && height > 64;
      const path = lineage(entry).map((above) => above.name).join(" › ");
      const target = entry.children.length > 0 ? entry : entry.parent;
      const tile = element(target === shown ? "div" : "button", {
        className: `tile ${entry.hue}${isOpen ? " open" : ""}`,
        title: [path, entry.size, entry.count].join("\n").trim(),
        onclick: () => zoom(target),
      });
      Object.assign(tile.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
      if (width > 46 && height > 22) tile.append(element("span", { textContent: name }), element("b", { textContent: entry.size }));
      if (width > 80 && !isOpen) tile.append(element("small", { textContent: entry.count, hidden: height < 60 }));
      const inside = { x: x + INSET, y: y + HEADING, width: width - 2 * INSET, height: height - HEADING - INSET };
      return [tile, ...(isOpen ? tiles(entry.children, inside) : [])];
    });
  }

  // Drawing replaces the button that had the focus, so the map itself takes it.
  function zoom(entry) {
    show(entry);
    map.focus({ preventScroll: true });
  }

  function show(entry) {
    const hadFocus = map.contains(document.activeElement);
    shown = entry;
    map.replaceChildren(...tiles(entry.children, { x: 0, y: 0, width: map.clientWidth, height: map.clientHeight }));
    const step = (above) => element("button", { textContent: above.name, disabled: above === entry, onclick: () => zoom(above) });
    trail.replaceChildren(...lineage(entry).flatMap((above) => [" › ", step(above)]).slice(1));
    trail.append(entry === top ? " · choose an area to zoom in" : " · Escape goes back");
    if (hadFocus) map.focus({ preventScroll: true });
  }

  map.hidden = false;
  map.tabIndex = -1;
  map.parentElement.onkeydown = (event) => event.key === "Escape" && shown.parent ? zoom(shown.parent) : undefined;
  document.getElementById("as-list").open = false;
  show(top);
  new ResizeObserver(() => show(shown)).observe(map);
}

// The tables

function makeSortable(table) {
  const [headings, body] = [[...table.tHead.rows[0].cells], table.tBodies[0]];
  const collator = new Intl.Collator(undefined, { numeric: true });
  headings.forEach((heading, column) => {
    const isNumeric = "key" in body.rows[0].cells[column].dataset;
    const compare = (a, b) => (isNumeric ? a.dataset.key - b.dataset.key : collator.compare(a.firstChild?.textContent, b.firstChild?.textContent));
    heading.replaceChildren(element("button", { textContent: heading.textContent }));
    heading.onclick = () => {
      const before = heading.getAttribute("aria-sort");
      const descends = before ? before === "ascending" : isNumeric;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
      body.append(...[...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column]) * (descends ? -1 : 1)));
      table.parentElement.scrollTop = 0;
    };
  });
}

function startFilter(input) {
  input.hidden = false;
  input.oninput = () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    const [rows, status] = [[...document.querySelectorAll("#sessions tbody tr")], document.getElementById("matches")];
    for (const row of rows) {
      const text = `${row.cells[0].textContent} ${row.cells[1].textContent}`.toLowerCase();
      row.hidden = words.length > 0 ? !words.every((word) => text.includes(word)) : "small" in row.dataset;
    }
    status.hidden = words.length === 0;
    status.firstChild.textContent = `Found ${rows.filter((row) => !row.hidden).length} of ${rows.length}.`;
  };
}

function offerDeletion(id) {
  const box = document.getElementById("delete");
  const button = element("button", { title: "Show the command that deletes it" });
  button.onclick = () => {
    box.querySelector("bdi").textContent = id.closest("td").firstChild.textContent;
    box.querySelector("mark").textContent = id.textContent;
    box.scrollIntoView({ block: "nearest" });
  };
  id.replaceWith(button);
  button.append(id);
}

function addCopyButton(command) {
  const button = element("button", { textContent: "Copy" });
  button.onclick = async () => {
    // Over plain http there is no clipboard, and a browser may refuse it anywhere.
    try {
      await navigator.clipboard.writeText(command.firstChild.textContent.trim());
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(command.firstChild);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected: copy it yourself";
    }
    setTimeout(() => (button.textContent = "Copy"), 3000);
  };
  command.append(button);
}

startTreemap();
document.querySelectorAll("table.sortable").forEach(makeSortable);
document.querySelectorAll("#filter").forEach(startFilter);
document.querySelectorAll("#sessions .id").forEach(offerDeletion);
document.querySelectorAll(".command").forEach(addCopyButton);
