import "./tiles.css";

import type { ReactNode } from "react";
import type { Draft, Tile } from "../../api/types";
import { OutsideLink } from "../../components/OutsideLink";
import { TilePicture } from "./TilePicture";

function isTile(draft: Draft): draft is Tile {
  return "steps" in draft;
}

/** What a preview shows of a tile, beyond what any draft has. */
export function introductionOf(draft: Draft): { picture?: ReactNode; introduction?: ReactNode } {
  return isTile(draft) ? { picture: <TilePicture icon={draft.icon} />, introduction: <About tile={draft} /> } : {};
}

function About({ tile }: { tile: Tile }): ReactNode {
  return (
    <>
      <div className="stack tight">
        <p>
          {tile.description}.{tile.shared && " Your bots share one copy."}
        </p>
        <p className="muted small tile-maker">
          Made by <OutsideLink href={tile.website}>{tile.maker}</OutsideLink>
          {tile.version && ` · Version ${tile.version}`}
        </p>
      </div>
      {tile.steps.length > 0 && (
        <div className="stack snug">
          <h3>Before you connect</h3>
          <ol className="tile-steps" aria-label="Before you connect">
            {tile.steps.map(({ text, link }) => (
              <li key={text}>
                {text} {link && <OutsideLink href={link}>Open {new URL(link).hostname}</OutsideLink>}
              </li>
            ))}
          </ol>
        </div>
      )}
    </>
  );
}
