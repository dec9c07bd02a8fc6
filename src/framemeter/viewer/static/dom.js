// Element builders and input bindings. Strings enter the page only as text nodes, never as HTML.

/** @typedef {Node | string | false | null | undefined} Child */

const DRAG_THRESHOLD_PIXELS = 4;

/**
 * Creates an element, in the hyperscript convention.
 * @param {string} selector A tag and its classes, such as "p.dim.truncate".
 * @param {...Child} children
 */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  element.append(...filterChildren(children));
  return element;
}

/** @param {Child[]} children */
function filterChildren(children) {
  return children.filter((child) => child instanceof Node || typeof child === "string");
}

/** @param {string} id */
export function getElement(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Replaces an element's children, and restores the keyboard focus at the same tab stop.
 * @param {HTMLElement} element @param {...Child} children
 */
export function setChildren(element, ...children) {
  const getTabStops = () => [...element.querySelectorAll("button, summary, [tabindex]")];
  const focusIndex = document.activeElement ? getTabStops().indexOf(document.activeElement) : -1;
  element.replaceChildren(...filterChildren(children));
  const focusTarget = getTabStops()[focusIndex];
  if (focusTarget instanceof HTMLElement) focusTarget.focus({ preventScroll: true });
}

/** @param {HTMLElement} element @param {Record<string, string | number>} styles */
export function setStyles(element, styles) {
  for (const [name, value] of Object.entries(styles)) element.style.setProperty(name, `${value}`);
  return element;
}

/** Calls `handler` on a click and on Enter. @param {HTMLElement} element @param {() => void} handler */
export function bindClick(element, handler) {
  element.addEventListener("click", handler);
  if (!(element instanceof HTMLButtonElement)) {
    element.tabIndex = 0;
    element.addEventListener("keydown", (event) => event.key === "Enter" && handler());
  }
  return element;
}

/** @param {[label: string, value: string, isAlert?: boolean][]} entries */
export function createMetrics(entries) {
  return entries.map(([label, value, isAlert]) =>
    h("div", h("dt", label), h(isAlert ? "dd.alert" : "dd", value)),
  );
}

/** @param {Child[]} headers @param {HTMLElement[]} rows */
export function createTable(headers, rows) {
  const cells = headers.map((header, index) =>
    header instanceof Node ? header : h(index ? "th" : "th.name", header),
  );
  return h("table", cells.length > 0 && h("thead", h("tr", ...cells)), h("tbody", ...rows));
}

/** Creates a small horizontal bar. @param {string} color @param {number} fraction */
export function createMeter(color, fraction) {
  const width = `${clamp(fraction || 0, 0, 1) * 100}%`;
  return h(`span.meter.${color}`, setStyles(h("span"), { width }));
}

/** @param {string} id @param {[value: string, label: string][]} entries @param {string} selectedValue */
export function setOptions(id, entries, selectedValue) {
  const select = /** @type {HTMLSelectElement} */ (getElement(id));
  const options = entries.map(([value, label]) => new Option(label, value));
  // Replacing the options would close an open dropdown.
  const isEqual = options.every((option, i) => option.isEqualNode(select.options[i] ?? null));
  if (!isEqual || options.length !== select.length) select.replaceChildren(...options);
  select.value = selectedValue;
}

/** @param {string} id @param {(value: string) => void} onChange */
export function bindSelect(id, onChange) {
  const select = /** @type {HTMLSelectElement} */ (getElement(id));
  select.addEventListener("change", () => onChange(select.value));
}

/**
 * Shows a tooltip wherever `getLines` returns lines for the pointer's position.
 * @param {HTMLElement} element
 * @param {(event: PointerEvent) => (string | false | undefined)[] | undefined} getLines
 */
export function bindTooltip(element, getLines) {
  const tooltip = getElement("tooltip");
  element.addEventListener("pointermove", (event) => {
    const lines = event.buttons ? undefined : getLines(event);
    tooltip.hidden = !lines;
    if (!lines) return;
    tooltip.replaceChildren(...lines.filter(Boolean).map((line) => h("p", line)));
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    const x = Math.min(event.clientX + 14, innerWidth - width - 8);
    const belowY = event.clientY + 18;
    const y = belowY + height > innerHeight ? event.clientY - height - 10 : belowY;
    tooltip.style.translate = `${x}px ${y}px`;
  });
  for (const type of ["pointerleave", "pointerdown", "wheel"]) {
    element.addEventListener(type, () => (tooltip.hidden = true), { passive: true });
  }
}

/**
 * Distinguishes a drag from a click.
 * @param {HTMLElement} element
 * @param {(downEvent: PointerEvent) => (event: PointerEvent) => void} startDrag Returns the move handler.
 * @param {(downEvent: PointerEvent) => void} [onClick]
 */
export function bindDrag(element, startDrag, onClick) {
  element.addEventListener("pointerdown", (downEvent) => {
    if (downEvent.button) return;
    const onDrag = startDrag(downEvent);
    const controller = new AbortController();
    let isDragging = false;
    element.setPointerCapture(downEvent.pointerId);
    /** @param {PointerEvent} event */
    const handleMove = (event) => {
      const distance = Math.hypot(
        event.clientX - downEvent.clientX,
        event.clientY - downEvent.clientY,
      );
      isDragging ||= distance > DRAG_THRESHOLD_PIXELS;
      if (isDragging) onDrag(event);
    };
    element.addEventListener("pointermove", handleMove, controller);
    element.addEventListener("pointerup", () => isDragging || onClick?.(downEvent), controller);
    element.addEventListener("lostpointercapture", () => controller.abort(), controller);
  });
}

/** Returns coordinates relative to `element`. @param {HTMLElement} element @param {MouseEvent} event */
export function getPointerPosition(element, event) {
  const { left, top } = element.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

/**
 * Vertical scrolling zooms around the pointer. Horizontal scrolling, or scrolling with Shift, pans.
 * @param {HTMLElement} element
 * @param {(factor: number, x: number) => void} onZoom @param {(pixels: number) => void} onPan
 */
export function bindWheel(element, onZoom, onPan) {
  /** @param {WheelEvent} event */
  const handleWheel = (event) => {
    event.preventDefault();
    const pixelsPerUnit = event.deltaMode ? 30 : 1;
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      onPan((event.deltaX || event.deltaY) * pixelsPerUnit);
    } else {
      // Browsers report a pinch as small wheel steps with Ctrl.
      const pixels = clamp(event.deltaY * pixelsPerUnit * (event.ctrlKey ? 4 : 1), -300, 300);
      onZoom(2 ** (pixels / 250), getPointerPosition(element, event).x);
    }
  };
  element.addEventListener("wheel", handleWheel, { passive: false });
}

/** @param {number} value @param {number} min @param {number} max */
export function clamp(value, min, max) {
  return Math.max(Math.min(value, max), min);
}
