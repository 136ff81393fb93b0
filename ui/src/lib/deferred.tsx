// Code that the first screen does not need is fetched just after that screen has drawn, and so before any click.

import type { ComponentType, ReactNode } from "react";
import { createStore, useStore } from "./store";
import { sleep } from "./time";

const RETRY_MS = 1000;

let release: () => void;
const released = new Promise<void>((resolve) => (release = resolve));

export function loadDeferred(): void {
  release();
}

const kitbagAnswers = (): Promise<boolean> =>
  fetch("/").then(
    ({ ok }) => ok,
    () => false,
  );

/** A browser never asks twice for a script. So if Kitbag was away, the page starts afresh once it is back. */
async function reloadIfAway(failure: unknown): Promise<undefined> {
  if (await kitbagAnswers()) throw failure;
  while (!(await kitbagAnswers())) await sleep(RETRY_MS);
  location.reload();
}

/** Draws nothing until its code is here. React's `lazy` would wait for the click, and then 300 ms more. */
export function deferred<Props extends object>(load: () => Promise<ComponentType<Props>>): ComponentType<Props> {
  const outcome = createStore<{ Loaded?: ComponentType<Props>; failure?: unknown }>({});
  released
    .then(load)
    .catch(reloadIfAway)
    .then(
      (Loaded) => outcome.set({ Loaded }),
      (failure: unknown) => outcome.set({ failure }),
    );
  return function Deferred(props: Props): ReactNode {
    const { Loaded, failure } = useStore(outcome);
    if (failure) throw failure;
    return Loaded && <Loaded {...props} />;
  };
}
