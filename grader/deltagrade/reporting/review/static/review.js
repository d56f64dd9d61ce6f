"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const unsaved = new Set();

// Forms are sent from here so that a refusal leaves what was typed where it is.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  let problem;
  try {
    const body = new URLSearchParams(new FormData(form, event.submitter));
    const address = event.submitter?.getAttribute("formaction") ?? form.action;
    const response = await fetch(address, { method: "POST", body });
    if (response.ok) {
      const { go } = await response.json();
      unsaved.delete(form);
      if (form.matches(".remark")) return form.remove();
      if (unsaved.size) form.ariaBusy = "false"; // The user may choose to stay for another form's sake.
      return go ? location.assign(go) : location.reload();
    }
    problem = await response.text();
    const version = response.headers.get("Version");
    if (version) form.elements.version.value = version;
  } catch {
    problem = "Not saved: deltagrade review is not running. Copy your text, and start it again.";
  }
  form.ariaBusy = "false";
  form.querySelector(".problem")?.remove();
  const note = Object.assign(document.createElement("p"), {
    className: "problem callout failed",
    role: "alert",
    textContent: problem,
  });
  form.append(note);
  note.scrollIntoView({ block: "nearest" });
});

const marking = document.querySelector("#marking");
const box = marking?.elements.points;
const ticked = () => all("[name=item]:checked");
const sum = (items) => items.reduce((total, item) => total + Number(item.dataset.points), 0);
const typed = () => Number(box.value.replace(",", "."));
let pointsTyped = false;
let picked = ""; // The reusable comment that was put in last.

// The mark is `base` plus the ticked items, and the box of points shows it.
function tick() {
  const { base, extra } = marking.elements;
  const worth = Number(marking.dataset.worth);
  // A rubric that only takes points off starts from full marks.
  const adds = all("[name=item]").some((item) => item.dataset.points > 0);
  if (!base.value) base.value = pointsTyped ? typed() || 0 : adds ? 0 : worth;
  const total = Math.max(0, Number(base.value) + sum(ticked()));
  box.value = Number((extra.checked ? total : Math.min(total, worth)).toFixed(2));
  if (!ticked().length && !pointsTyped) base.value = "";
}

function pick({ points, remark }) {
  const { comment } = marking.elements;
  if (!pointsTyped && !ticked().length) box.value = points;
  const own = (picked ? comment.value.replace(picked, "") : comment.value).trim();
  comment.value = own && own !== comment.defaultValue.trim() ? `${own}\n${remark}` : remark;
  picked = remark;
  unsaved.add(marking);
  box.focus({ preventScroll: true });
  box.select();
}

document.addEventListener("input", ({ target }) => {
  if (target.form?.method === "post" && (target.type !== "checkbox" || target.name === "item")) unsaved.add(target.form);
  if (target === box) {
    pointsTyped = box.value !== "";
    marking.elements.base.value = ticked().length ? (typed() - sum(ticked())).toFixed(6) : "";
  } else if (target.name === "item" || (target.name === "extra" && ticked().length)) tick();
});

addEventListener("beforeunload", (event) => {
  if (unsaved.size) event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.remark) pick(button.dataset);
  else if (button?.dataset.tick) {
    for (const each of all("[type=checkbox]", button.form)) each.checked = each.matches(button.dataset.tick);
  }
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.form) {
    event.preventDefault();
    return target.form.requestSubmit();
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Escape") return target.blur();
  // The box of points takes only numbers, so there the letters are free for shortcuts.
  const inPoints = target === box;
  if (!inPoints && target.matches("input:not([type=checkbox]), textarea, select")) return;
  const scroll = { ArrowDown: 80, ArrowUp: -80, PageDown: innerHeight * 0.8, PageUp: -innerHeight * 0.8 }[key];
  const control = all("[data-key]").find((each) => each.dataset.key === key);
  if (inPoints && /^\p{L}$/u.test(key) && (pointsTyped || !control)) {
    const { comment } = marking.elements;
    comment.focus({ preventScroll: true });
    comment.value += (/\S$/.test(comment.value) ? " " : "") + key;
    unsaved.add(marking);
  } else if (inPoints && scroll) scrollBy(0, scroll);
  else if (control?.matches("input:not([type=checkbox])")) control.focus();
  else if (control) control.click();
  else return;
  event.preventDefault();
});

box?.focus({ preventScroll: true });
box?.select();
// Again once the plots above it have taken up their room.
const showAnswer = () => document.querySelector(".cell.answer")?.scrollIntoView();
showAnswer();
addEventListener("load", showAnswer);
