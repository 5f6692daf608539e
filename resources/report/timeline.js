// @ts-check
// Lets the timelines of an HTML report be zoomed and pointed at. The drawing beneath stays until a zoom covers it.
"use strict";

/**
 * @typedef {{start: number, end: number, from: number, to: number}} Piece A stretch of time and its pixels.
 * @typedef {{rank: number, top: number, height: number, items: [number, number, number, string][]}} PackedLane
 * @typedef {{start: number, end: number, colour: string, name: string}} Item
 * @typedef {{rank: number, top: number, height: number, items: Item[]}} Lane
 * @typedef {{from: number, to: number, fromY: number, toY: number, text: string}} Mark
 * @typedef {{width: number, height: number, left: number, right: number, top: number, bottom: number, end: number,
 *   tick: number, seconds: boolean, paper: string, idle: string, ink: string, colours: string[], pieces: Piece[],
 *   rows: [number, number][], lanes: PackedLane[], marks: Mark[]}} TimelineData
 */

/** @param {Piece} piece @param {number} time @returns {number} */
const pixelIn = (piece, time) => piece.from + (time - piece.start) / (piece.end - piece.start) * (piece.to - piece.from);

/** @param {Piece} piece @param {number} x @returns {number} */
const timeIn = (piece, x) => piece.start + (x - piece.from) / (piece.to - piece.from) * (piece.end - piece.start);

/** @param {TimelineData} data @param {PackedLane} lane @returns {Lane} */
function unpacked(data, lane) {
  let ticks = 0;
  const items = lane.items.map(([gap, length, colour, name]) => {
    ticks += gap + length;
    return {start: (ticks - length) * data.tick, end: ticks * data.tick, colour: data.colours[colour], name};
  });
  return {...lane, items};
}

class Timeline {
  /** @param {HTMLElement} holder @param {TimelineData} data */
  constructor(holder, data) {
    this.data = data;
    this.lanes = data.lanes.map(lane => unpacked(data, lane));
    /** @type {Piece | null} */
    this.zoomed = null;
    this.canvas = holder.appendChild(document.createElement("canvas"));
    this.tip = holder.appendChild(document.createElement("output"));
    this.tip.hidden = true;
    holder.after(this.controls());
    this.listen();
  }

  /** @returns {HTMLElement} */
  controls() {
    const caption = document.createElement("figcaption");
    const middle = (this.data.left + this.data.right) / 2;
    /** @type {[string, () => void][]} */
    const buttons = [["Zoom in", () => this.zoom(2, middle)], ["Zoom out", () => this.zoom(0.5, middle)],
                     ["Whole step", () => this.show(0, Infinity)]];
    for (const [text, act] of buttons) {
      caption.append(Object.assign(document.createElement("button"), {textContent: text, onclick: act}));
    }
    caption.append("Point at a block for its times. Ctrl and the wheel, or a double click, zoom in; a drag pans.");
    return caption;
  }

  /** @returns {void} */
  listen() {
    const canvas = this.canvas;
    /** @param {MouseEvent} event @returns {[number, number]} */
    const at = event => [event.offsetX * this.data.width / canvas.clientWidth,
                         event.offsetY * this.data.height / canvas.clientHeight];
    canvas.addEventListener("wheel", event => {
      if (event.ctrlKey || event.metaKey) {
        event.preventDefault();
        this.zoom(Math.exp(-event.deltaY / 300), at(event)[0]);
      }
    }, {passive: false});
    canvas.addEventListener("dblclick", event => this.zoom(3, at(event)[0]));
    canvas.addEventListener("pointerleave", () => { this.tip.hidden = true; });
    let lastX = 0;
    canvas.addEventListener("pointermove", event => {
      const [x, y] = at(event);
      if (event.buttons === 1 && this.zoomed) {
        this.show(this.zoomed.start - timeIn(this.zoomed, x) + timeIn(this.zoomed, lastX),
                  this.zoomed.end - this.zoomed.start);
      }
      lastX = x;
      this.describe(x, y);
    });
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  /** @returns {Piece[]} */
  pieces() {
    return this.zoomed ? [this.zoomed] : this.data.pieces;
  }

  /** @param {number} factor @param {number} x The pixel whose time stays put. @returns {void} */
  zoom(factor, x) {
    const {left, right, end} = this.data;
    const pieces = this.pieces();
    const piece = pieces.find(each => x <= each.to) ?? pieces[pieces.length - 1];
    const length = Math.max((timeIn(piece, right) - timeIn(piece, left)) / factor, end * 1e-7);
    this.show(timeIn(piece, x) - length * (x - left) / (right - left), length);
  }

  /** @param {number} start @param {number} length @returns {void} */
  show(start, length) {
    const {left, right, end} = this.data;
    const first = Math.max(0, Math.min(start, end - length));
    this.zoomed = length < end ? {start: first, end: first + length, from: left, to: right} : null;
    this.draw();
  }

  /** @param {number} time @param {number} precision The least difference that must show. @returns {string} */
  timeText(time, precision) {
    const [size, unit] = !this.data.seconds ? [1, ""] : time >= 1 ? [1, " s"] : time >= 1e-3 ? [1e-3, " ms"] : [1e-6, " µs"];
    const decimals = Math.min(12, Math.max(0, Math.ceil(-Math.log10(precision / size))));
    return Number((time / size).toFixed(decimals)) + unit;
  }

  /** @param {number} x @param {number} y @returns {void} */
  describe(x, y) {
    const piece = this.pieces().find(each => x >= each.from && x < each.to);
    const time = piece ? timeIn(piece, x) : NaN;
    const [found] = this.lanes.filter(lane => y >= lane.top && y < lane.top + lane.height).flatMap(
      lane => lane.items.filter(item => item.start <= time && time < item.end).map(item => ({...item, lane})));
    this.tip.hidden = !found;
    if (found) {
      /** @param {number} value @returns {string} */
      const text = value => this.timeText(value, (found.end - found.start) / 500);
      this.tip.textContent = `${found.name} on rank ${found.lane.rank}\n` +
                             `${text(found.end - found.start)}, from ${text(found.start)} to ${text(found.end)}`;
      this.tip.style.left = `${100 * x / this.data.width}%`;
      this.tip.style.top = `calc(${100 * y / this.data.height}% + 18px)`;
      this.tip.style.transform = x > this.data.width / 2 ? "translateX(-100%)" : "";
    }
  }

  /** @returns {void} */
  draw() {
    const {data, canvas, zoomed} = this;
    const scale = canvas.clientWidth * devicePixelRatio / data.width;
    canvas.width = data.width * scale;
    canvas.height = data.height * scale;
    const pen = canvas.getContext("2d");
    if (!pen || !zoomed) {
      return;
    }
    pen.scale(scale, scale);
    pen.font = "11px Inter, system-ui, sans-serif";
    pen.textAlign = "center";
    pen.textBaseline = "middle";
    pen.fillStyle = data.paper;
    pen.fillRect(data.left - 20, data.bottom, data.right - data.left + 34, 26);
    this.drawAxis(pen, zoomed);
    pen.rect(data.left, data.top - 5, data.right - data.left, data.bottom - data.top + 5);
    pen.clip();
    pen.fillStyle = data.paper;
    pen.fillRect(data.left, data.top - 5, data.width, 5);
    data.rows.forEach(([top, height], index) => {
      // The headings between timelines stay in view.
      const gap = (data.rows[index + 1]?.[0] ?? data.bottom) - top - height;
      pen.fillStyle = data.paper;
      pen.fillRect(data.left, top - 5, data.width, height + 5 + (gap < 24 ? gap : gap - 24));
    });
    pen.fillStyle = data.idle;
    data.rows.forEach(([top, height]) => pen.fillRect(data.left, top, data.width, height));
    this.lanes.forEach(lane => this.drawLane(pen, zoomed, lane));
    data.marks.forEach(mark => this.drawMark(pen, zoomed, mark));
  }

  /** @param {CanvasRenderingContext2D} pen @param {Piece} piece @returns {void} */
  drawAxis(pen, piece) {
    const rough = (piece.end - piece.start) / 8;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find(each => each * power >= rough) ?? 10);
    pen.fillStyle = this.data.ink;
    for (let count = Math.ceil(piece.start / step); count * step <= piece.end; ++count) {
      const x = pixelIn(piece, count * step);
      const text = count === 0 ? "0" : this.timeText(count * step, step);
      const half = pen.measureText(text).width / 2;
      pen.fillRect(x, this.data.bottom, 1, 4);
      pen.fillText(text, Math.max(piece.from + half - 18, Math.min(x, piece.to - half + 12)), this.data.bottom + 14);
    }
  }

  /** @param {CanvasRenderingContext2D} pen @param {Piece} piece @param {Lane} lane @returns {void} */
  drawLane(pen, piece, lane) {
    const items = lane.items.filter(item => item.end > piece.start && item.start < piece.end);
    /** @param {Item} item @returns {number} */
    const widthOf = item => pixelIn(piece, item.end) - pixelIn(piece, item.start);
    const labelled = lane.height >= 10 && items.every(item => widthOf(item) > 7 * item.name.length + 2);
    for (const item of items) {
      const left = Math.max(pixelIn(piece, item.start), piece.from);
      const width = Math.min(pixelIn(piece, item.end), piece.to) - left;
      pen.fillStyle = item.colour;
      pen.fillRect(left, lane.top, width > 4 ? width - 1 : width, lane.height);
      if (labelled && width > 7 * item.name.length) {
        pen.fillStyle = "#232838";
        pen.fillText(item.name, left + width / 2, lane.top + lane.height / 2);
      }
    }
  }

  /** @param {CanvasRenderingContext2D} pen @param {Piece} piece @param {Mark} mark @returns {void} */
  drawMark(pen, piece, mark) {
    const [from, to] = [pixelIn(piece, mark.from), pixelIn(piece, mark.to)];
    if (Math.max(from, to) < piece.from || Math.min(from, to) > piece.to) {
      return;
    }
    pen.strokeStyle = pen.fillStyle = this.data.ink;
    pen.beginPath();
    pen.moveTo(from, mark.fromY);
    pen.lineTo(to, mark.toY);
    pen.stroke();
    pen.fillRect(to - 2, mark.toY - 2, 4, 4);
    if (mark.text) {
      const width = pen.measureText(mark.text).width + 12;
      const left = Math.max(piece.from, Math.min((from + to - width) / 2, piece.to - width));
      const top = Math.max(this.data.top, (mark.fromY + mark.toY) / 2 - 26);
      pen.fillStyle = this.data.paper;
      pen.fillRect(left, top, width, 18);
      pen.strokeRect(left, top, width, 18);
      pen.fillStyle = this.data.ink;
      pen.fillText(mark.text, left + width / 2, top + 10);
    }
  }
}

for (const source of document.querySelectorAll("figure > script")) {
  if (source.previousElementSibling instanceof HTMLElement) {
    new Timeline(source.previousElementSibling, JSON.parse(source.textContent ?? ""));
  }
}
