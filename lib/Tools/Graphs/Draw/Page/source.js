/** The source files, one below the other. A line that some node stands for can be picked. */
class Source {
  static TOKENS =
    /(?<comment>#.*)|(?<string>"(?:\\.|[^"\\])*")|(?<number>\b\d[\w.]*)|\b(?<keyword>kernel|def|const|include|for|in|if|else|return|out|inout|and|or|not|true|false|none)\b/g;
  /** Of a file with more lines, only those that can be picked are shown. */
  static MOST_LINES = 10000;

  constructor(model, pick) {
    this.rows = new Map();
    const pane = byId("source");
    model.sources.forEach(({ file, lines }, fileNumber) => {
      const section = element("section", {}, element("h2", {}, file));
      for (const [number, text] of lines) {
        const key = `${fileNumber}:${number}`;
        const isLive = model.liveLines.has(key);
        if (!isLive && lines.length > Source.MOST_LINES) continue;
        const row = element("div", { className: isLive ? "line live" : "line" }, Source.coloured(text));
        Object.assign(row.dataset, { number, key });
        this.rows.set(key, section.appendChild(row));
      }
      pane.append(section);
    });
    pane.addEventListener("click", (event) => {
      const row = event.target.closest(".live");
      if (row && getSelection().isCollapsed) pick(row.dataset.key);
    });
  }

  static coloured(text) {
    const code = element("code");
    let done = 0;
    for (const token of text.matchAll(Source.TOKENS)) {
      const className = Object.keys(token.groups).find((name) => token.groups[name] !== undefined);
      code.append(text.slice(done, token.index), element("span", { className }, token[0]));
      done = token.index + token[0].length;
    }
    code.append(text.slice(done));
    return code;
  }

  /** `related` are the other lines of the selected node, such as the calls that it was inlined through. */
  mark(line, related) {
    for (const row of byId("source").querySelectorAll(".marked, .related")) row.classList.remove("marked", "related");
    for (const key of related) this.rows.get(key)?.classList.add("related");
    this.rows.get(line)?.classList.add("marked");
    this.rows.get(line)?.scrollIntoView({ block: "nearest" });
  }
}
