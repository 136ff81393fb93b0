// A model can nest Markdown thousands deep. Each step after parsing walks the tree by recursion, and whether that
// overflows the stack changes from one run to the next, so the tree is made shallow before any of them sees it.

import type { Nodes, Root } from "mdast";
// Declares the setting that is used below.
import type {} from "remark-parse";
import type { Processor } from "unified";

const DEEPEST = 40;
/** What cannot hold words itself, but only items, rows or cells. */
const FRAMES = ["list", "table", "tableRow"];

function wordsIn(node: Nodes): string {
  const words = [];
  const unread = [node];
  for (let next = unread.pop(); next; next = unread.pop()) {
    if ("value" in next) words.push(next.value);
    if ("children" in next) for (const child of [...next.children].reverse()) unread.push(child);
  }
  return words.join(" ");
}

function flatten(node: Nodes, depth: number): void {
  if (!("children" in node)) return;
  if (depth < DEEPEST || FRAMES.includes(node.type)) for (const child of node.children) flatten(child, depth + 1);
  else node.children = [{ type: "text", value: wordsIn(node) }];
}

/** A remark plugin that keeps only the words of what is nested too deeply. It must be the first. */
export function limitNesting(this: Processor): void {
  (this.data().fromMarkdownExtensions ??= []).push({ transforms: [(tree: Root) => flatten(tree, 0)] });
}
