/**
 * What Page.cpp wrote. A view is one picture: {stage, owner, name, aspect, title, note, width, height, items}.
 * An item is {kind, title, fields, line, lines, bounds, tone?, blocks?}. A line is "FILE:LINE", by the file's number.
 */
class Model {
  constructor() {
    Object.assign(this, JSON.parse(document.getElementById("data").textContent));
    const templates = document.querySelectorAll("template.view");
    this.liveLines = new Set();
    this.views.forEach((view, index) => {
      view.template = templates[index];
      view.itemsByLine = new Map();
      view.items.forEach((item, number) => {
        for (const line of item.lines) {
          if (!view.itemsByLine.has(line)) view.itemsByLine.set(line, []);
          view.itemsByLine.get(line).push(number);
          this.liveLines.add(line);
        }
      });
    });
  }

  /** The views of one kernel at one stage, or of one block. The graph is first. */
  viewsOf(stage, owner) {
    return this.views.filter((view) => view.stage === stage && view.owner === owner);
  }

  /** A kernel has a graph for each of its blocks, and at most one for any other stage. */
  graphsOf(kernel, stage) {
    const owners = new Set(stage === "block" ? this.kernels[kernel].blocks : [kernel]);
    return this.views.filter((view) => view.stage === stage && view.aspect === "Graph" && owners.has(view.owner));
  }

  itemsAt(view, line) {
    return view.itemsByLine.get(line) ?? [];
  }
}

const byId = (id) => document.getElementById(id);

/** Strings among the children become text, never markup. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
