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

document.addEventListener("input", ({ target }) => {
  if (target.form?.method === "post" && target.type !== "checkbox") unsaved.add(target.form);
});

addEventListener("beforeunload", (event) => {
  if (unsaved.size) event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.remark) {
    const form = document.querySelector("#marking");
    form.elements.points.value = button.dataset.points;
    form.elements.comment.value = button.dataset.remark;
    form.elements.points.focus({ preventScroll: true });
    form.elements.points.select();
    unsaved.add(form);
  } else if (button?.dataset.tick) {
    for (const box of all("[type=checkbox]", button.form)) box.checked = box.matches(button.dataset.tick);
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
  // The marking form's box of points takes only numbers, so there the letters are free for shortcuts.
  const inPoints = target.matches("#marking [name=points]");
  if (!inPoints && target.matches("input:not([type=checkbox]), textarea, select")) return;
  const scroll = { ArrowDown: 80, ArrowUp: -80, PageDown: innerHeight * 0.8, PageUp: -innerHeight * 0.8 }[key];
  const control = all("[data-key]").find((each) => each.dataset.key === key);
  if (inPoints && scroll) scrollBy(0, scroll);
  else if (control?.matches("input")) control.focus();
  else if (control) control.click();
  else return;
  event.preventDefault();
});

const points = document.querySelector("#marking [name=points]");
points?.focus({ preventScroll: true });
points?.select();
// Again once the plots above it have taken up their room.
const showAnswer = () => document.querySelector(".cell.answer")?.scrollIntoView();
showAnswer();
addEventListener("load", showAnswer);
