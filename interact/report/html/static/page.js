// The page around the dialogues: start each when it is first shown, the theme, and shortcuts.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const isShown = (node) => !node.closest("details:not([open]), [hidden]");

function startDialogues() {
  for (const root of all(".dialogue").filter(isShown)) root.dialogue ??= new Dialogue(root);
}

function showChosenMatch() {
  const chosen = document.getElementById(location.hash.slice(1));
  if (!chosen?.matches(".choice")) return;
  for (const choice of all(".choice")) choice.hidden = choice !== chosen;
  for (const link of all(".grid a")) link.ariaCurrent = link.hash === location.hash ? "true" : null;
  startDialogues();
  chosen.focus({ preventScroll: true });
  chosen.scrollIntoView();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}

async function copyCommand(button) {
  getSelection().selectAllChildren(button.previousElementSibling);
  try {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
}

function focusSearch(event) {
  if (event.key !== "/" || event.target.matches("input")) return;
  const near = event.target.closest("details[open], .choice") ?? document;
  all("[name=search]", near).find(isShown)?.focus();
  event.preventDefault();
}

document.getElementById("theme").addEventListener("click", switchTheme);
all(".command button").forEach((button) => button.addEventListener("click", () => copyCommand(button)));
document.addEventListener("keydown", focusSearch);
document.addEventListener("toggle", startDialogues, true);
addEventListener("hashchange", showChosenMatch);
showChosenMatch();
startDialogues();
