"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
byId("fallback").remove();
document.querySelector("main").hidden = false;

// Strings among the children become text, never markup. Empty children are left out.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const formatCount = new Intl.NumberFormat("en").format;

function counted(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function formatDuration(microseconds) {
  const short = (number) => Number(number.toPrecision(3));
  if (microseconds < 1e3) return `${short(microseconds)} µs`;
  if (microseconds < 1e6) return `${short(microseconds / 1e3)} ms`;
  if (microseconds < 60e6) return `${short(microseconds / 1e6)} s`;
  const seconds = Math.round(microseconds / 1e6);
  return `${Math.floor(seconds / 60)} min ${String(seconds % 60).padStart(2, "0")} s`;
}
