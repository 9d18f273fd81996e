const THEME = "weir-theme";
const system = matchMedia("(prefers-color-scheme: dark)");

export function applyTheme(): void {
  document.documentElement.dataset.theme =
    localStorage.getItem(THEME) ?? (system.matches ? "dark" : "light");
  dispatchEvent(new Event("theme"));
}

export function switchTheme(): void {
  localStorage.setItem(THEME, document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  applyTheme();
}

/** For a canvas, which cannot take a variable. */
export function colorOf(variable: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(variable);
}

system.addEventListener("change", applyTheme);
