// Code that the first screen does not need is fetched just after that screen has drawn, and so before any click.

import type { ComponentType, ReactNode } from "react";
import { createStore, useStore } from "./store";

let release: () => void;
const released = new Promise<void>((resolve) => (release = resolve));

export function loadDeferred(): void {
  release();
}

/** Draws nothing until its code is here. React's `lazy` would wait for the click, and then 300 ms more. */
export function deferred<Props extends object>(load: () => Promise<ComponentType<Props>>): ComponentType<Props> {
  const outcome = createStore<{ Loaded?: ComponentType<Props>; failure?: unknown }>({});
  released.then(load).then(
    (Loaded) => outcome.set({ Loaded }),
    (failure: unknown) => outcome.set({ failure }),
  );
  return function Deferred(props: Props): ReactNode {
    const { Loaded, failure } = useStore(outcome);
    if (failure) throw failure;
    return Loaded && <Loaded {...props} />;
  };
}
