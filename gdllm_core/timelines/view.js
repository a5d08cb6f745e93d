"use strict";

const STATES = ["pointed", "earlier", "later", "together", "unknown"];
const orders = new WeakMap();
let pointed = { article: null, step: null };

function orderOf(article) {
  if (!orders.has(article)) {
    const { edges, notes } = JSON.parse(article.querySelector("script").textContent);
    const later = [], earlier = [];
    for (const [first, second] of edges) {
      (later[first] ??= []).push(second);
      (earlier[second] ??= []).push(first);
    }
    orders.set(article, { later, earlier, notes });
  }
  return orders.get(article);
}

function reachable(point, edges) {
  const found = new Set([point]);
  for (const next of found) for (const other of edges[next] ?? []) found.add(other);
  return found;
}

function clear(article) {
  article.classList.remove("pointing");
  for (const element of article.querySelectorAll("[data-step], path")) element.classList.remove(...STATES);
  for (const badge of article.querySelectorAll(".now:not(:empty)")) badge.textContent = "";
}

function show(article, step) {
  const { later, earlier, notes } = orderOf(article);
  const after = reachable(2 * step, later), before = reachable(2 * step, earlier);
  const row = (number) => article.querySelector(`li[data-step="${number}"]`);
  article.classList.add("pointing");
  for (const element of article.querySelectorAll("[data-step]")) {
    const start = 2 * element.dataset.step;
    const state = before.has(start) ? (after.has(start) ? "together" : "earlier") : after.has(start) ? "later" : "unknown";
    element.classList.add(start === 2 * step ? "pointed" : state);
  }
  for (const line of article.querySelectorAll(`[data-ends~="${step}"]`)) line.classList.add("pointed");
  const words = row(step).querySelector("b").textContent;
  for (const [number, phrase, other, probability, origin] of notes) {
    if (other !== step) continue;
    const chance = `${Math.round(100 * probability)}%${origin === "inferred" ? ", inferred" : ""}`;
    row(number).querySelector(".now").textContent = `${phrase} “${words}” · ${chance}`;
  }
}

// Scrolls the other pane, and never the page: that would move the event from under the pointer.
function reveal(article, step, source) {
  for (const element of article.querySelectorAll(`:is(mark, li)[data-step="${step}"]`)) {
    const pane = element.closest(".pane"), frame = pane.getBoundingClientRect(), box = element.getBoundingClientRect();
    const top = Math.max(frame.top, 0), bottom = Math.min(frame.bottom, innerHeight);
    if (!pane.contains(source) && (box.top < top || box.bottom > bottom)) {
      pane.scrollBy({ top: box.top - (top + bottom) / 2, behavior: "smooth" });
    }
  }
}

function point(event) {
  const source = event.target.closest?.("[data-step]");
  const article = source?.closest("article") ?? null, step = source ? Number(source.dataset.step) : null;
  if (article === pointed.article && step === pointed.step) return;
  if (pointed.article) clear(pointed.article);
  pointed = { article, step };
  if (article) {
    show(article, step);
    reveal(article, step, source);
  }
}

async function send(event) {
  event.preventDefault();
  const form = event.target, button = form.querySelector("button"), status = form.querySelector("output");
  button.disabled = true;
  status.textContent = "Reading…";
  try {
    const token = form.token ? { Authorization: `Bearer ${form.token.value}` } : {};
    const body = JSON.stringify({ documents: [{ id: "Your text", text: form.text.value }] });
    const response = await fetch("view", { method: "POST", headers: { "Content-Type": "application/json", ...token }, body });
    if (!response.ok) throw new Error((await response.json()).detail);
    document.querySelector("main").innerHTML = await response.text(); // The server has escaped the user's text.
    status.textContent = "";
    document.querySelector("main").scrollIntoView({ block: "nearest", behavior: "smooth" });
  } catch (error) {
    status.textContent = `No timeline: ${error.message}`;
  } finally {
    button.disabled = false;
  }
}

addEventListener("mouseover", point);
addEventListener("focusin", point);
addEventListener("submit", send);
