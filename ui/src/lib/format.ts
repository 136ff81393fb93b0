// Each is made on first use, because loading a locale's data would hold up the first screen.
let dayAndTime: Intl.DateTimeFormat | undefined;
let collator: Intl.Collator | undefined;

/** "Notes 2" comes before "Notes 10". */
export function compareNames(a: string, b: string): number {
  collator ??= new Intl.Collator(undefined, { numeric: true });
  return collator.compare(a, b);
}

export function count(amount: number, one: string, many: string = `${one}s`): string {
  return `${amount.toLocaleString()} ${amount === 1 ? one : many}`;
}

export function moment(unixMs: number): string {
  dayAndTime ??= new Intl.DateTimeFormat(undefined, {
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
  });
  return dayAndTime.format(unixMs);
}

export function duration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

/** `read_text_file` and `readTextFile` both become "Read text file". */
export function inWords(name: string): string {
  const words = name
    .replace(
      /(?<before>\p{Ll})(?<after>\p{Lu})(?=\p{Ll})/gu,
      (_, before: string, after: string) => `${before} ${after.toLowerCase()}`,
    )
    .replace(/[_-]+/g, " ")
    .trim();
  return words ? words.charAt(0).toUpperCase() + words.slice(1) : name;
}

export function isWebAddress(address: string): boolean {
  return /^https?:\/\//i.test(address);
}
