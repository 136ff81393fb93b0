import "./activity.css";

import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { Download, History, SearchX } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { answer, api } from "../../api/client";
import { href } from "../../app/route";
import { Button } from "../../components/Button";
import { ErrorNotice } from "../../components/Notice";
import { Empty, Page } from "../../components/parts";
import { count } from "../../lib/format";
import { useInSightFirst } from "../../lib/useInSightFirst";
import { CallRow } from "./CallRow";
import { Chart } from "./Chart";
import { ExportDialog } from "./ExportDialog";
import { Filters, NO_CHOICES } from "./Filters";
import type { CallFilter } from "./types";

const PAGE = 25;

export function ActivityPage(): ReactNode {
  const [choices, setChoices] = useState(NO_CHOICES);
  const [isExporting, setExporting] = useState(false);

  const filter: CallFilter = {
    search: choices.search.trim() || undefined,
    bot_id: choices.bot_id || undefined,
    server: choices.server || undefined,
    status: (choices.status || undefined) as CallFilter["status"],
  };
  const activity = useInfiniteQuery({
    queryKey: ["activity", filter],
    queryFn: ({ pageParam, signal }) =>
      answer(
        api.GET("/api/activity", {
          params: { query: { ...filter, cursor: pageParam, limit: PAGE, quick: true } },
          signal,
        }),
      ),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    placeholderData: keepPreviousData,
  });
  const calls = activity.data?.pages.flatMap((page) => page.items);
  const rows = useInSightFirst(calls ?? []);
  const hasCalls = calls !== undefined && calls.length > 0;
  const pages = activity.data?.pages ?? [];
  const { hasNextPage, isFetching, isError, fetchNextPage } = activity;
  // A slow search answers with what it has so far, and is carried on until there is enough to show.
  const isShort = pages.at(-1)?.items.length === 0 || (calls?.length ?? 0) < PAGE;
  const isSearching = hasNextPage && !isError && isShort;
  useEffect(() => {
    if (isSearching && !isFetching) void fetchNextPage();
  }, [isSearching, isFetching, pages.length, fetchNextPage]);
  const isFiltered = Object.values(choices).some(Boolean) || activity.isPlaceholderData;

  const exportButton = (
    <Button icon={Download} onPress={() => setExporting(true)}>
      Export
    </Button>
  );
  return (
    <Page title="Activity" lead="Everything your bots have done with their tools." actions={hasCalls && exportButton}>
      <ErrorNotice error={activity.error} />
      {calls?.length === 0 && !isFiltered ? (
        <Empty
          icon={History}
          title="Nothing has happened yet"
          action={
            <a className="button plain" href={href("bots")}>
              See your bots
            </a>
          }
        >
          Ask one of your bots to use an ability, and you will see here what it asked for and what came back.
        </Empty>
      ) : (
        <div className="stack snug">
          <Filters choices={choices} onChange={setChoices} areCallsShown={calls !== undefined} />
          {calls?.length === 0 && !hasNextPage && (
            <Empty
              icon={SearchX}
              title="Nothing matches"
              action={<Button onPress={() => setChoices(NO_CHOICES)}>Show everything</Button>}
            >
              Try other words, or fewer filters.
            </Empty>
          )}
          {hasCalls && (
            <>
              <Chart filter={filter} isWaiting={activity.isPlaceholderData || isSearching} />
              <ul className="panel list" aria-label="Calls" aria-busy={activity.isPlaceholderData}>
                {rows.map((call) => (
                  <CallRow key={call.id} call={call} />
                ))}
              </ul>
            </>
          )}
          {hasNextPage && (
            <Button isPending={isSearching || activity.isFetchingNextPage} onPress={() => void fetchNextPage()}>
              {isSearching ? "Searching older calls…" : "Show older"}
            </Button>
          )}
          {calls && <Retention />}
        </div>
      )}
      {isExporting && <ExportDialog filter={filter} onClose={() => setExporting(false)} />}
    </Page>
  );
}

function Retention(): ReactNode {
  const { data } = useQuery({ queryKey: ["status", "settings"], queryFn: () => answer(api.GET("/api/settings")) });
  return (
    data && (
      <p className="muted small">
        Calls are kept for {count(data.keep_activity_days, "day")}. <a href={href("settings")}>Change this</a>
      </p>
    )
  );
}
