/** The whole picture in small, with the part that is shown. Dragging in it moves there. */
class Minimap {
  static COLOURS = { operation: "#334155", call: "#4f46e5", incast: "#0f766e", outcast: "#be123c" };
  static PADDING = 6;

  constructor(canvas, viewport, tones) {
    Object.assign(this, { canvas, viewport, tones, sketch: document.createElement("canvas") });
    const follow = (event) => {
      if (event.buttons !== 1) return;
      canvas.setPointerCapture(event.pointerId);
      const [x, y] = [event.offsetX - Minimap.PADDING, event.offsetY - Minimap.PADDING];
      viewport.centreOn(x / this.across, y / this.down);
    };
    canvas.addEventListener("pointerdown", follow);
    canvas.addEventListener("pointermove", follow);
  }

  /** `marked` are the numbers of the items to pick out. */
  show(view, marked) {
    // A very long picture is squeezed, or it would be a line.
    const scale = Math.min(150 / view.width, 200 / view.height);
    const [width, height] = [view.width, view.height].map((size) => Math.max(56, size * scale || 0));
    [this.across, this.down] = [width / view.width, height / view.height];
    this.size = [width, height].map((size) => Math.round(size + 2 * Minimap.PADDING));
    for (const canvas of [this.canvas, this.sketch])
      [canvas.width, canvas.height] = this.size.map((size) => size * devicePixelRatio);
    [this.canvas.style.width, this.canvas.style.height] = this.size.map((size) => `${size + 2}px`);

    const context = this.contextOf(this.sketch);
    const paint = (item, colour, least) => {
      const [x, y, across, down] = item.bounds;
      context.fillStyle = colour;
      context.fillRect(x * this.across, y * this.down, Math.max(least, across * this.across), Math.max(least, down * this.down));
    };
    for (const item of view.items) paint(item, this.colourOf(item), 1);
    for (const number of marked)
      if (!view.items[number].kind.startsWith("box")) paint(view.items[number], "#f59e0b", 3);
    this.update();
  }

  colourOf(item) {
    if (item.kind.startsWith("box")) return "#64748b14";
    return Minimap.COLOURS[item.kind] ?? `${this.tones[item.tone ?? "unknown"].stroke}99`;
  }

  contextOf(canvas) {
    const context = canvas.getContext("2d");
    const shift = Minimap.PADDING * devicePixelRatio;
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, shift, shift);
    return context;
  }

  update() {
    if (!this.size) return;
    const { x, y, scale, width, height, view } = this.viewport;
    const showsAll = x >= 0 && y >= 0 && x + view.width * scale <= width && y + view.height * scale <= height;
    this.canvas.hidden = showsAll || !view.items.length;
    const context = this.contextOf(this.canvas);
    const whole = [-Minimap.PADDING, -Minimap.PADDING, ...this.size];
    context.clearRect(...whole);
    context.drawImage(this.sketch, ...whole);
    const shown = [-x * this.across, -y * this.down, width * this.across, height * this.down].map((n) => n / scale);
    Object.assign(context, { fillStyle: "#4f46e514", strokeStyle: "#4f46e5", lineWidth: 1.5 });
    context.fillRect(...shown);
    context.strokeRect(...shown);
  }
}
