import "./Exact.css";

import type { ReactNode } from "react";

// Characters that draw nothing, pass for a space, or turn the text around.
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/u;
// Of those, these show as they are: plain spacing, and what colours an emoji or joins it to the next.
const SPACING = /[\t\n ]|\r\n/u;
const IN_EMOJI = /(?<=\p{ExtPict})\uFE0F|(?<=\p{ExtPict}(?:\uFE0F|\p{EMod})?)\u200D(?=\p{ExtPict})/u;
const UNSEEN = new RegExp(`((?=${INVISIBLE.source})(?!${SPACING.source}|${IN_EMOJI.source})[^])`, "u");

// Past this many, marks become plain text, so that a value made of them cannot stall the page.
const MOST_MARKS = 500;

function codePoint(character: string): string {
  return `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;
}

/** Someone else's text, with nothing in it hidden from the person who must judge it. */
export function Exact({ children }: { children: string }): ReactNode {
  const pieces = children.split(UNSEEN);
  const marked = pieces.slice(0, MOST_MARKS * 2).map((piece, index) =>
    index % 2 === 0 ? (
      piece
    ) : (
      <span key={index} className="unseen" title="An invisible character">
        {codePoint(piece)}
      </span>
    ),
  );
  const rest = pieces.slice(MOST_MARKS * 2).map((piece, index) => (index % 2 === 0 ? piece : `[${codePoint(piece)}]`));
  return (
    <bdi dir="ltr">
      {marked}
      {rest.join("")}
    </bdi>
  );
}
