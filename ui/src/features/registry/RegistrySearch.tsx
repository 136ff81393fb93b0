import "./registry.css";

import { useInfiniteQuery } from "@tanstack/react-query";
import { Search, SearchX } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { answer, api } from "../../api/client";
import type { Draft, RegistryEntry } from "../../api/types";
import { Button } from "../../components/Button";
import { SearchBox } from "../../components/fields";
import { Form } from "../../components/Form";
import { ErrorNotice, Notice } from "../../components/Notice";
import { OutsideLink } from "../../components/OutsideLink";
import { Avatar, Badge, Empty } from "../../components/parts";
import { whereItRuns } from "../abilities/wording";

interface Props {
  onChoose: (plan: Draft) => void;
}

/** Nothing leaves the computer until the person asks for a search. */
export function RegistrySearch({ onChoose, startsWith = "" }: Props & { startsWith?: string }): ReactNode {
  const [typed, setTyped] = useState(startsWith);
  const [search, setSearch] = useState(startsWith);
  const found = useInfiniteQuery({
    queryKey: ["registry", search],
    queryFn: ({ pageParam }) =>
      answer(api.GET("/api/mcp/registry", { params: { query: { search, cursor: pageParam } } })),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    enabled: search !== "",
    refetchOnMount: false,
  });
  const entries = found.data?.pages.flatMap((page) => page.servers);

  // The answer would otherwise arrive below the window's edge. Scrolling after it is drawn could move it from under a click.
  const section = useRef<HTMLElement>(null);
  const hasAnswer = !found.isPending;
  useLayoutEffect(() => {
    if (hasAnswer) section.current?.scrollIntoView({ block: "start" });
  }, [hasAnswer, search]);

  function submit(): void {
    if (search !== "" && typed.trim() === search) void found.refetch();
    setSearch(typed.trim());
  }

  function type(text: string): void {
    setTyped(text);
    if (text === "") setSearch("");
  }

  return (
    <section ref={section} className="stack snug revealed" aria-label="MCP Registry">
      <Form className="registry-search" onSubmit={submit}>
        <SearchBox
          label={`${startsWith ? "Search" : "Or search"} the MCP Registry by name`}
          value={typed}
          onChange={type}
        />
        <Button type="submit" icon={Search} isPending={found.isFetching}>
          Search
        </Button>
      </Form>
      {found.data?.pages.some((page) => page.stale) && (
        <Notice tone="warning" title="The registry is not answering, so these results are from earlier." />
      )}
      {entries?.length === 0 && !found.hasNextPage && (
        <Empty icon={SearchX} title="Nothing by that name">
          Try one short word, such as “notes”. Or paste the setup text from the server’s own page above.
        </Empty>
      )}
      {entries && entries.length > 0 && (
        <ul className="panel list" aria-label="Results">
          {entries.map((entry) => (
            <Result key={`${entry.name} ${entry.version}`} entry={entry} onChoose={onChoose} />
          ))}
        </ul>
      )}
      <ErrorNotice error={found.error} />
      {found.hasNextPage && (
        <Button isPending={found.isFetchingNextPage} onPress={() => void found.fetchNextPage()}>
          Show more results
        </Button>
      )}
    </section>
  );
}

function Result({ entry, onChoose }: { entry: RegistryEntry } & Props): ReactNode {
  const { title, plan } = entry;
  const page = entry.repository ?? entry.website;
  return (
    <li className="item registry-result">
      <Avatar name={title} of="ability" />
      <div className="grow stack tight">
        <div className="row">
          <span className="item-title one-line" dir="auto">
            {title}
          </span>
          {entry.deprecated && <Badge tone="warning" text="No longer maintained" />}
        </div>
        <p className="clamp" dir="auto">
          {entry.description}
        </p>
        {/* Anyone can publish under any title, so the name, which says who did, is shown in full. */}
        <p className="muted small">
          {whereItRuns({ transport: entry.runs_on_your_computer ? "stdio" : "http" })} ·{" "}
          <OutsideLink href={page}>{entry.name}</OutsideLink> {entry.version}
        </p>
        {entry.reason && <p className="muted small">Kitbag cannot add this one for you. {entry.reason}</p>}
      </div>
      {plan && (
        <Button aria-label={`Add ${title}`} onPress={() => onChoose(plan)}>
          Add
        </Button>
      )}
    </li>
  );
}
