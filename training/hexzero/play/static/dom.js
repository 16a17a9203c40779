// Making elements. Text is only ever set as text, since names come from users' files.

export const byId = (id) => document.getElementById(id);

export function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

export function svgElement(name, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.append(...children);
  return made;
}

export const parseSvg = (text) => new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
export const paragraphs = (texts, className = "") => texts.map((text) => element("p", { className }, text));
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function swatch(colour) {
  const dot = element("span", { className: "swatch" });
  dot.style.background = colour;
  return dot;
}

// Unlike `disabled`, this leaves the focus where it is.
export function enable(id, enabled) {
  byId(id).ariaDisabled = !enabled;
}

// Replaces a container's children. The focus goes to the new button of the old one's name, or else to `heir`.
export function refill(container, children, heir = () => {}) {
  const focused = container.contains(document.activeElement) && document.activeElement;
  container.replaceChildren(...children);
  if (!focused || focused === container) return;
  const twin = [...container.querySelectorAll("button")].find((button) => button.name === focused.name);
  if (twin) twin.focus({ preventScroll: true });
  else heir();
}

// A double click is one click, whatever has come under the pointer since. Only stepping repeats.
addEventListener(
  "click",
  (event) => {
    const repeated = event.detail > 1 && event.target.closest("button, #board") && !event.target.closest("#steps");
    if (repeated || event.target.closest("[aria-disabled=true]")) {
      event.stopPropagation();
      event.preventDefault();
    }
  },
  { capture: true },
);
