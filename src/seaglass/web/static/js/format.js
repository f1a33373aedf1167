// Numbers and names as people read them.

export const number = (value, decimals = 0) =>
  value.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals, signDisplay: "negative" });

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const sentence = (text) => capital(text).replace(/\.?$/, ".");

export const methodName = (name) =>
  capital(name.replace(/sift|brisk/, (word) => word.toUpperCase()).replace("scnet", "SCNet").replace("-tfeat", " with TFeat"));

export function bytes(count) {
  const power = Math.min(Math.floor(Math.log10(count || 1) / 3), 4);
  const value = count / 1000 ** power;
  return `${number(value, power && value < 10 ? 1 : 0)} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

export function clock(seconds) {
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export function length(metres) {
  const [value, unit] = metres >= 1000 ? [metres / 1000, "km"] : metres >= 1 ? [metres, "m"] : [metres * 100, "cm"];
  return `${Number(value.toPrecision(3))} ${unit}`;
}

export function area(squareMetres) {
  return squareMetres >= 1e6 ? `${number(squareMetres / 1e6, 2)} km²` : `${number(Number(squareMetres.toPrecision(3)))} m²`;
}

/** Degrees and decimal minutes, as chart plotters show them. */
export function degreesMinutes(degrees, [positive, negative]) {
  const steps = Math.round(Math.abs(degrees) * 600000);
  const minutes = ((steps % 600000) / 10000).toFixed(4).padStart(7, "0");
  return `${Math.floor(steps / 600000)}° ${minutes}′ ${degrees < 0 ? negative : positive}`;
}
