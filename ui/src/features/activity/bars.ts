// Counts for quarters of an hour, gathered into the hours or days of the person's own clock.

import type { CallCount } from "./types";

const HOUR_MS = 60 * 60 * 1000;
const HOURS = 24;
const DAYS = 30;

const hourName = new Intl.DateTimeFormat(undefined, { weekday: "short", hour: "numeric" });
const dayName = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

export interface Bar extends CallCount {
  name: string;
}

export interface Bars {
  unit: "Hour" | "Day";
  period: string;
  /** Oldest first. */
  bars: Bar[];
}

function gather(slots: CallCount[], starts: number[], names: Intl.DateTimeFormat): Bar[] {
  return starts.map((start, index) => {
    const within = slots.filter((slot) => slot.start >= start && slot.start < (starts[index + 1] ?? Infinity));
    const sum = (of: "calls" | "failures"): number => within.reduce((total, slot) => total + slot[of], 0);
    return { start, name: names.format(start), calls: sum("calls"), failures: sum("failures") };
  });
}

/** By the hour while that shows every call, and otherwise by the day. */
export function barsOf(slots: CallCount[], now: number): Bars {
  const firstHour = new Date(now).setMinutes(0, 0, 0) - (HOURS - 1) * HOUR_MS;
  if (slots.length > 0 && slots.every(({ start }) => start >= firstHour)) {
    const hours = Array.from({ length: HOURS }, (_, index) => firstHour + index * HOUR_MS);
    return { unit: "Hour", period: `the last ${HOURS} hours`, bars: gather(slots, hours, hourName) };
  }
  // By the calendar, as a day on which the clocks change is not 24 hours long.
  const today = new Date(now);
  const days = Array.from({ length: DAYS }, (_, index) =>
    new Date(today.getFullYear(), today.getMonth(), today.getDate() - (DAYS - 1) + index).getTime(),
  );
  return { unit: "Day", period: `the last ${DAYS} days`, bars: gather(slots, days, dayName) };
}
