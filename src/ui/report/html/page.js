// The page can be read without this script, which adds the treemap, sorting, the filter and the copy buttons.
// Users' text is only ever handled as text, and never as HTML, so it cannot become markup.
"use strict";

function createElement(tag, properties = {}) {
  return Object.assign(document.createElement(tag), properties);
}

// The treemap
//
// An entry is a file, a folder or a table. A box is { x, y, width, height }, in pixels.

// The height of a tile's heading, and the margin around the tiles that are drawn inside it.
const HEADING_HEIGHT = 22;
const INSET = 3;
// A tile with a shorter side than this is not drawn.
const MIN_TILE_SIDE = 3;
// A tile has to be larger than these sizes to show its name, its count and its children.
const ROOM_FOR_NAME = { width: 46, height: 22 };
const ROOM_FOR_COUNT = { width: 80, height: 60 };
const ROOM_FOR_CHILDREN = { width: 90, height: 64 };
// A child that takes more than this share of its folder is drawn in the folder's place.
const DOMINANT_SHARE = 0.99;

// Reads the entries of one of the page's nested lists, the largest first.
function readEntries(list, parent) {
  if (!list) return [];
  const entries = [];
  for (const item of list.children) {
    const [name, size, count, childList] = item.children;
    const entry = {
      parent,
      name: name.textContent,
      size: size.textContent,
      count: count.textContent,
      bytes: Number(item.dataset.bytes),
      hue: item.dataset.hue,
    };
    entry.children = readEntries(childList, entry);
    entries.push(entry);
  }
  return entries.sort((a, b) => b.bytes - a.bytes);
}

// The entry that the map starts with. That is the only top folder if there is just one, and else all of them.
function readRoot() {
  const everything = { name: "Everything" };
  everything.children = readEntries(document.getElementById("tree"), everything);
  const first = everything.children[0];
  if (everything.children.length === 1 && first.children.length > 0) {
    first.parent = undefined;
    return first;
  }
  return everything;
}

function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

// How far from a square the worst tile of a row is, where 1 is a square. The row is `side` long.
function worstAspectRatio(areas, side) {
  const total = sum(areas);
  const largest = areas[0];
  const smallest = areas[areas.length - 1];
  return Math.max((side * side * largest) / (total * total), (total * total) / (side * side * smallest));
}

// The areas from `start` on that form one row. It takes more for as long as that makes its tiles no less square.
function nextRow(areas, start, side) {
  let row = [areas[start]];
  for (const area of areas.slice(start + 1)) {
    const longerRow = [...row, area];
    if (worstAspectRatio(longerRow, side) > worstAspectRatio(row, side)) break;
    row = longerRow;
  }
  return row;
}

// Divides a box among the entries by their size, and returns { entry, box } for each one that gets a place.
// This is the "squarified treemap" layout, which fills the box with rows along the shorter side of what is left.
function squarify(entries, box) {
  let { x, y, width, height } = box;
  const pixelsPerByte = (width * height) / sum(entries.map((entry) => entry.bytes));
  const areas = entries.map((entry) => entry.bytes * pixelsPerByte);
  const placed = [];
  while (placed.length < entries.length && Math.min(width, height) >= 1) {
    const side = Math.min(width, height);
    const isVertical = width >= height;
    const row = nextRow(areas, placed.length, side);
    const thickness = sum(row) / side;
    let offset = 0;
    for (const area of row) {
      const entry = entries[placed.length];
      const length = area / thickness;
      if (isVertical) {
        placed.push({ entry, box: { x, y: y + offset, width: thickness, height: length } });
      } else {
        placed.push({ entry, box: { x: x + offset, y, width: length, height: thickness } });
      }
      offset += length;
    }
    if (isVertical) {
      x += thickness;
      width -= thickness;
    } else {
      y += thickness;
      height -= thickness;
    }
  }
  return placed;
}

// The entries from the root down to this one.
function pathTo(entry) {
  return entry ? [...pathTo(entry.parent), entry] : [];
}

// A folder that is almost filled by one subfolder is drawn as that subfolder, which saves the room for one frame.
// Returns the entry to draw, and a name that includes the folders that were skipped.
function skipWrapperFolders(entry, name) {
  const largest = entry.children[0];
  if (largest && largest.children.length > 0 && largest.bytes > DOMINANT_SHARE * entry.bytes) {
    return skipWrapperFolders(largest, `${name}/${largest.name}`);
  }
  return { entry, name };
}

function isLarger(box, room) {
  return box.width > room.width && box.height > room.height;
}

// The part of a tile in which its children are drawn.
function innerBox(box) {
  return {
    x: box.x + INSET,
    y: box.y + HEADING_HEIGHT,
    width: box.width - 2 * INSET,
    height: box.height - HEADING_HEIGHT - INSET,
  };
}

function showsChildren(entry, box) {
  return entry.children.length > 0 && isLarger(box, ROOM_FOR_CHILDREN);
}

class Treemap {
  constructor(root) {
    this.map = document.getElementById("treemap");
    this.breadcrumbs = document.getElementById("trail");
    this.root = root;
    // The entry whose children fill the map.
    this.current = root;
  }

  // Shows the map in the place of the nested lists.
  start() {
    this.map.hidden = false;
    this.map.tabIndex = -1;
    this.map.parentElement.onkeydown = (event) => {
      if (event.key === "Escape" && this.current.parent) this.zoomTo(this.current.parent);
    };
    document.getElementById("as-list").open = false;
    this.draw();
    new ResizeObserver(() => this.draw()).observe(this.map);
  }

  zoomTo(entry) {
    this.current = entry;
    this.draw();
    this.takeFocus();
  }

  // Drawing replaces the button that had the focus, so the map itself takes the focus and Escape keeps working.
  takeFocus() {
    this.map.focus({ preventScroll: true });
  }

  draw() {
    const hadFocus = this.map.contains(document.activeElement);
    const box = { x: 0, y: 0, width: this.map.clientWidth, height: this.map.clientHeight };
    this.map.replaceChildren(...this.createTiles(this.current.children, box));
    this.drawBreadcrumbs();
    if (hadFocus) this.takeFocus();
  }

  drawBreadcrumbs() {
    this.breadcrumbs.replaceChildren();
    for (const entry of pathTo(this.current)) {
      if (entry !== this.root) this.breadcrumbs.append(" › ");
      const button = createElement("button", { textContent: entry.name, disabled: entry === this.current });
      button.onclick = () => this.zoomTo(entry);
      this.breadcrumbs.append(button);
    }
    this.breadcrumbs.append(this.current === this.root ? " · choose an area to zoom in" : " · Escape goes back");
  }

  // The tiles for the entries and, where there is room, for their descendants, in one flat list.
  createTiles(entries, outerBox) {
    const tiles = [];
    for (const { entry: placedEntry, box } of squarify(entries, outerBox)) {
      if (Math.min(box.width, box.height) < MIN_TILE_SIDE) continue;
      const { entry, name } = skipWrapperFolders(placedEntry, placedEntry.name);
      tiles.push(this.createTile(entry, name, box));
      if (showsChildren(entry, box)) tiles.push(...this.createTiles(entry.children, innerBox(box)));
    }
    return tiles;
  }

  createTile(entry, name, box) {
    const isOpen = showsChildren(entry, box);
    const path = pathTo(entry).map((step) => step.name);
    // A click zooms to the entry or, if there is nothing inside it, to its folder.
    const zoomTarget = entry.children.length > 0 ? entry : entry.parent;
    const tile = createElement(zoomTarget === this.current ? "div" : "button", {
      className: `tile ${entry.hue}`,
      title: [path.join(" › "), entry.size, entry.count].join("\n").trim(),
      onclick: () => this.zoomTo(zoomTarget),
    });
    if (isOpen) tile.classList.add("open");
    tile.style.left = `${box.x}px`;
    tile.style.top = `${box.y}px`;
    tile.style.width = `${box.width}px`;
    tile.style.height = `${box.height}px`;
    if (isLarger(box, ROOM_FOR_NAME)) {
      tile.append(createElement("span", { textContent: name }));
      tile.append(createElement("b", { textContent: entry.size }));
    }
    if (box.width > ROOM_FOR_COUNT.width && !isOpen) {
      tile.append(createElement("small", { textContent: entry.count, hidden: box.height < ROOM_FOR_COUNT.height }));
    }
    return tile;
  }
}

// The tables

const collator = new Intl.Collator(undefined, { numeric: true });

// A cell that shows a size, a count or a time has the number to sort by in its `data-key` attribute.
function compareByKey(a, b) {
  return Number(a.dataset.key) - Number(b.dataset.key);
}

function compareByText(a, b) {
  return collator.compare(a.firstChild?.textContent, b.firstChild?.textContent);
}

// Sorts numbers with the largest first and text from A to Z. Sorting by the same column again reverses the order.
function sortTable(table, column) {
  const headings = table.tHead.rows[0].cells;
  const body = table.tBodies[0];
  const isNumeric = "key" in body.rows[0].cells[column].dataset;
  const previousOrder = headings[column].getAttribute("aria-sort");
  const isDescending = previousOrder ? previousOrder === "ascending" : isNumeric;

  for (const heading of headings) heading.removeAttribute("aria-sort");
  headings[column].setAttribute("aria-sort", isDescending ? "descending" : "ascending");

  const compare = isNumeric ? compareByKey : compareByText;
  const direction = isDescending ? -1 : 1;
  const rows = [...body.rows];
  rows.sort((a, b) => direction * compare(a.cells[column], b.cells[column]));
  body.append(...rows);
  table.parentElement.scrollTop = 0;
}

function makeSortable(table) {
  for (const heading of table.tHead.rows[0].cells) {
    heading.replaceChildren(createElement("button", { textContent: heading.textContent }));
    heading.onclick = () => sortTable(table, heading.cellIndex);
  }
}

// The list of sessions, with its filter and the `delete` command above it.
class SessionList {
  constructor(input) {
    this.input = input;
    this.body = document.querySelector("#sessions tbody");
    this.showAllButton = document.getElementById("show-all");
    this.showsAll = !this.showAllButton;
    // The row of the session that the command deletes.
    this.chosen = this.body.rows[0];
  }

  start() {
    this.input.hidden = false;
    this.input.oninput = () => this.filter();
    if (this.showAllButton) this.showAllButton.onclick = () => this.showAll();
    for (const row of this.body.rows) this.addChooseButton(row);
    this.filter();
  }

  showAll() {
    this.showsAll = true;
    document.getElementById("largest-only").hidden = true;
    this.filter();
    // The button is gone now, and the focus would be lost with it.
    this.input.focus();
  }

  // Shows the sessions whose title, id or project has every word. Without any word, the small ones wait to be asked for.
  filter() {
    const words = this.input.value.toLowerCase().split(/\s+/).filter(Boolean);
    const rows = [...this.body.rows];
    for (const row of rows) {
      if (words.length === 0) {
        row.hidden = "small" in row.dataset && !this.showsAll;
      } else {
        const text = `${row.cells[0].textContent} ${row.cells[1].textContent}`.toLowerCase();
        row.hidden = !words.every((word) => text.includes(word));
      }
    }
    const shown = rows.filter((row) => !row.hidden);
    const status = document.getElementById("matches");
    const hasAskedForAll = this.showsAll && this.showAllButton;
    status.hidden = words.length === 0 && !hasAskedForAll;
    status.firstChild.textContent = `${words.length > 0 ? "Found" : "Showing"} ${shown.length} of ${rows.length}.`;
    if (this.showAllButton) this.showAllButton.hidden = this.showsAll || words.length > 0;
    // The command must never name a session that the user does not see.
    this.choose(shown.includes(this.chosen) ? this.chosen : shown[0]);
  }

  // Puts the session of this row into the `delete` command. Without a row, there is no command.
  choose(row) {
    const commandBox = document.getElementById("delete");
    this.chosen?.classList.remove("chosen");
    this.chosen = row;
    commandBox.hidden = !row;
    if (!row) return;
    row.classList.add("chosen");
    commandBox.querySelector("bdi").textContent = row.querySelector(".title").textContent;
    commandBox.querySelector("mark").textContent = row.querySelector(".id").textContent;
  }

  // Turns a session's id into a button that chooses it.
  addChooseButton(row) {
    const idElement = row.querySelector(".id");
    const button = createElement("button", { title: "Show the command that deletes it" });
    button.onclick = () => {
      this.choose(row);
      // By keyboard, the way back up to the command would lead through every row above this one.
      document.querySelector("#delete button").focus();
    };
    idElement.replaceWith(button);
    button.append(idElement);
  }
}

// The commands

// How long a copy button shows its result, in milliseconds.
const COPY_FEEDBACK_TIME = 3000;

// Copies the text of an element, and returns whether that worked. If it did not, the text is left selected.
async function copyText(element) {
  try {
    await navigator.clipboard.writeText(element.textContent.trim());
    return true;
  } catch {
    // Over plain http there is no clipboard API, and a browser may refuse it anywhere.
    getSelection().selectAllChildren(element);
    return document.execCommand("copy");
  }
}

function addCopyButton(command) {
  const button = createElement("button", { textContent: "Copy" });
  button.onclick = async () => {
    const isCopied = await copyText(command.firstChild);
    button.textContent = isCopied ? "Copied" : "Selected: copy it yourself";
    setTimeout(() => {
      button.textContent = "Copy";
    }, COPY_FEEDBACK_TIME);
  };
  command.append(button);
}

const root = readRoot();
if (root.children.length > 0) new Treemap(root).start();
for (const table of document.querySelectorAll("table.sortable")) makeSortable(table);
for (const input of document.querySelectorAll("#filter")) new SessionList(input).start();
for (const command of document.querySelectorAll(".command")) addCopyButton(command);
