import "./tiles.css";

import type { ReactNode } from "react";
import type { Tile } from "../../api/types";
import { TilePicture } from "./TilePicture";

interface Props {
  tiles: Tile[];
  /** They shrink once the person has abilities of their own, which then matter more. */
  isCompact: boolean;
  onChoose: (tile: Tile) => void;
}

export function Tiles({ tiles, isCompact, onChoose }: Props): ReactNode {
  return (
    <div className="stack snug">
      {!isCompact && (
        <p className="muted">
          <strong className="tiles-lead">No abilities yet.</strong> Paste one above, or click one of these to start.
        </p>
      )}
      <ul className="tiles" data-compact={isCompact} aria-label="Ready-made abilities">
        {tiles.map((tile) => (
          <li key={tile.name}>
            <button type="button" className="panel tile" title={tile.description} onClick={() => onChoose(tile)}>
              <TilePicture icon={tile.icon} />
              <span className="visually-hidden">Set up </span>
              <span className="item-title">{tile.title}</span>
              {!isCompact && <span className="muted small">{tile.description}</span>}
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}
