const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function count(value: number): string {
  return value.toLocaleString("en");
}

export function brief(value: number): string {
  return compact.format(value);
}

export function counted(value: number, one: string, many = `${one}s`): string {
  return `${count(value)} ${value === 1 ? one : many}`;
}

function scaled(value: number, units: [number, string][]): string {
  const [size, unit] = units.findLast(([least]) => Math.abs(value) >= least) ?? units[0] ?? [1, ""];
  return `${Number((value / size).toPrecision(3))} ${unit}`;
}

export function bytes(value: number): string {
  return scaled(value, [
    [1, "B"],
    [1e3, "kB"],
    [1e6, "MB"],
    [1e9, "GB"],
  ]);
}

export function megabits(value: number): string {
  return scaled(value, [
    [1e-3, "kbit/s"],
    [1, "Mbit/s"],
    [1e3, "Gbit/s"],
  ]);
}

export function millis(value: number | null): string {
  if (value === null) return "–";
  return scaled(value, [
    [1, "ms"],
    [1e3, "s"],
    [6e4, "min"],
    [36e5, "h"],
    [864e5, "days"],
  ]);
}

export function perRow(nanos: number): string {
  return `${scaled(nanos, [
    [1, "ns"],
    [1e3, "µs"],
    [1e6, "ms"],
  ])}/row`;
}

export function cores(value: number): string {
  return value > 0 && value < 0.0005 ? "<0.001" : value.toFixed(value < 0.1 && value > 0 ? 3 : 2);
}

export function percent(share: number): string {
  if (!(share > 0)) return "0%";
  return share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`;
}

/** In UTC, as the node's messages are. */
export function time(value: number | null): string {
  const date = new Date(value ?? NaN);
  return Number.isNaN(date.getTime()) ? "–" : date.toISOString().replace("T", " ").replace("Z", "");
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
