import { type ReactNode, useMemo, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { count } from "../lib/format";
import { useInSightFirst } from "../lib/useInSightFirst";
import { Button } from "./Button";
import { SearchBox } from "./fields";

const SEARCH_FROM = 9;
const PAGE = 25;

/** A first page for a list that has more below it on the screen. */
export const SHORT_PAGE = 12;

interface Props<T> {
  items: T[];
  /** What the items are, in the plural. */
  noun: string;
  textOf: (item: T) => string;
  firstPage?: number;
  /** Renders one item as an `li` with a key. */
  children: (item: T) => ReactNode;
}

/** The items whose text holds every word of the search, in any order. */
function useMatches<T>(items: T[], textOf: (item: T) => string, search: string): T[] {
  const words = search.toLowerCase().match(/\S+/g);
  const isSearching = words !== null;
  const texts = useMemo(
    () => (isSearching ? items.map((item) => textOf(item).toLowerCase()) : []),
    [isSearching, items, textOf],
  );
  return words ? items.filter((_, index) => words.every((word) => texts[index]?.includes(word))) : items;
}

/** A list that gains a search box once it is long, and draws a page of items at a time. */
export function LongList<T>({ items, noun, textOf, firstPage = PAGE, children }: Props<T>): ReactNode {
  const [search, setSearch] = useState("");
  const [limit, setLimit] = useState(firstPage);
  const list = useRef<HTMLUListElement>(null);
  const found = useMatches(items, textOf, search);
  const rows = useInSightFirst(found.slice(0, limit));

  function searchFor(text: string): void {
    setSearch(text);
    setLimit(firstPage);
  }

  function showMore(): void {
    flushSync(() => setLimit(limit + PAGE));
    list.current?.children[limit]?.querySelector<HTMLElement>("a, button, input")?.focus();
  }

  return (
    <div className="stack snug">
      {(items.length >= SEARCH_FROM || search) && (
        <>
          <SearchBox label={`Search ${noun}`} value={search} onChange={searchFor} />
          <p className="visually-hidden" role="status">
            {search && count(found.length, "match", "matches")}
          </p>
        </>
      )}
      {found.length > 0 ? (
        <ul ref={list} className="panel list">
          {rows.map(children)}
        </ul>
      ) : (
        <p className="panel padded muted">No {noun} match your search. Try fewer letters, or another word.</p>
      )}
      {found.length > limit && (
        <Button onPress={showMore}>Show more ({(found.length - limit).toLocaleString()} left)</Button>
      )}
    </div>
  );
}
