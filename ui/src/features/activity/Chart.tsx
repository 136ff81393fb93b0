import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useId } from "react";
import { answer, api } from "../../api/client";
import { ErrorNotice } from "../../components/Notice";
import { count } from "../../lib/format";
import { type Bar, type Bars, barsOf } from "./bars";
import type { CallFilter } from "./types";

/** The share of its column that a bar fills. */
const BAR_WIDTH = 0.7;
/** A share of the height, so that one failure among thousands of calls still shows. */
const LOWEST_BAR = 0.04;

/** `isWaiting` holds the counting back, so that the list is answered first. */
export function Chart({ filter, isWaiting }: { filter: CallFilter; isWaiting: boolean }): ReactNode {
  const captionId = useId();
  const { data, error, isPlaceholderData, isPending } = useQuery({
    queryKey: ["activity", "counts", filter],
    async queryFn({ signal }) {
      const { slots, complete } = await answer(api.GET("/api/activity/counts", { params: { query: filter }, signal }));
      return { ...barsOf(slots, Date.now()), complete };
    },
    placeholderData: keepPreviousData,
    enabled: !isWaiting,
  });
  if (error) return <ErrorNotice error={error} />;
  const total = (of: "calls" | "failures"): number => data?.bars.reduce((sum, bar) => sum + bar[of], 0) ?? 0;
  return (
    <figure className="panel activity-chart" aria-labelledby={captionId} aria-busy={isPending || isPlaceholderData}>
      {data && (
        <>
          <figcaption id={captionId} className="small">
            <span className="key calls">
              {!data.complete && "The newest "}
              {count(total("calls"), "call")}
            </span>{" "}
            <span className="key failures">{total("failures").toLocaleString()} failed</span>{" "}
            <span className="muted">in {data.period}</span>
          </figcaption>
          <Drawing bars={data.bars} />
          <Figures {...data} />
        </>
      )}
    </figure>
  );
}

/** Calls rise from the line and failures hang below it, so that colour is not all that tells them apart. */
function Drawing({ bars }: { bars: Bar[] }): ReactNode {
  const above = Math.max(1, ...bars.map((bar) => bar.calls));
  const height = (amount: number): number => (amount === 0 ? 0 : Math.max(amount / above, LOWEST_BAR));
  const below = Math.max(LOWEST_BAR, ...bars.map((bar) => height(bar.failures)));
  return (
    <div aria-hidden>
      <svg viewBox={`0 -1 ${bars.length} ${1 + below}`} preserveAspectRatio="none">
        {bars.map(({ start, name, calls, failures }, index) => (
          <g key={start} transform={`translate(${index + 0.5})`}>
            <title>{`${name}: ${count(calls, "call")}, ${failures.toLocaleString()} failed`}</title>
            <rect className="column" x={-0.5} y={-1} width={1} height={1 + below} />
            <rect className="calls" x={-BAR_WIDTH / 2} y={-height(calls)} width={BAR_WIDTH} height={height(calls)} />
            <rect className="failures" x={-BAR_WIDTH / 2} width={BAR_WIDTH} height={height(failures)} />
          </g>
        ))}
        <line x2={bars.length} />
      </svg>
      <div className="ends muted small">
        <span>{bars[0]?.name}</span>
        <span>{bars.at(-1)?.name}</span>
      </div>
    </div>
  );
}

/** The same for a screen reader. */
function Figures({ unit, bars }: Bars): ReactNode {
  return (
    <div className="visually-hidden">
      <table aria-label="Calls over time">
        <thead>
          <tr>
            <th scope="col">{unit}</th>
            <th scope="col">Calls</th>
            <th scope="col">Failures</th>
          </tr>
        </thead>
        <tbody>
          {bars
            .filter((bar) => bar.calls > 0)
            .map(({ start, name, calls, failures }) => (
              <tr key={start}>
                <th scope="row">{name}</th>
                <td>{calls.toLocaleString()}</td>
                <td>{failures.toLocaleString()}</td>
              </tr>
            ))}
        </tbody>
      </table>
    </div>
  );
}
