import { ratioText } from "../report.js";
import type { Group } from "./headlines.js";
import type { Comparison } from "./tables.js";

const WIDTH = 880;
const MARGIN = 16;
const LINE = 22;
const TOP = 84;
const PEERS_LEFT = 244;
/** The bars and their ratios lie between these. */
const PLOT = { left: 484, right: WIDTH - MARGIN };
const RATIO_WIDTH = 48;

/** The chart paints its own background, since a page's theme need not be the one that the browser prefers. */
const STYLE = `
  svg { --paper: #fff; --ink: #1f2328; --faint: #59636e; --rule: #d1d9e0; --win: #0969da; --loss: #bc4c00 }
  @media (prefers-color-scheme: dark) {
    svg { --paper: #0d1117; --ink: #f0f6fc; --faint: #9198a1; --rule: #3d444d; --win: #4493f8; --loss: #f0883e }
  }
  text { font: 13px system-ui, sans-serif; fill: var(--ink); dominant-baseline: central }
  .title { font-size: 16px } .title, .group { font-weight: 600 } .faint { fill: var(--faint); font-size: 12px }
  .middle { text-anchor: middle } .end { text-anchor: end }
  .paper { fill: var(--paper) } .win { fill: var(--win) } .loss { fill: var(--loss) }
  .rule { stroke: var(--rule) } .level { stroke: var(--ink) }
`;

const TITLE = "adk-gen beside the best peer measured for each job";

/** Gives where a cost lies on the chart. */
type Scale = (cost: number) => number;

/** Bars on a log scale, which go right from 1x for a win and left for a loss. */
export function drawChart(groups: readonly Group[]): string {
  const gains = groups.flatMap(({ bars }) => bars.map(({ cost }) => -Math.log10(cost)));
  const [least, most] = [Math.min(-1, ...gains), Math.max(1, ...gains)];
  const perDecade = (PLOT.right - PLOT.left - 2 * RATIO_WIDTH) / (most - least);
  const scale: Scale = (cost) => Math.round(PLOT.left + RATIO_WIDTH + (-Math.log10(cost) - least) * perDecade);
  const lines = groups.flatMap(({ title, bars }) => [
    (y: number) => text(MARGIN, y + 2, title, "group"),
    ...bars.map((one) => (y: number) => bar(one, y, scale)),
  ]);
  const bottom = TOP + (lines.length - 0.5) * LINE;
  const height = bottom + 2 * MARGIN;
  const decades = Array.from({ length: Math.floor(most) - Math.ceil(least) + 1 }, (_, n) => Math.ceil(least) + n);
  return `${[
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">`,
    `<title>${TITLE}</title>`,
    `<style>${STYLE}</style>`,
    `<rect class="paper" width="${WIDTH}" height="${height}" rx="6"/>`,
    text(MARGIN, 26, TITLE, "title"),
    text(MARGIN, 48, "The ratio of the two times, on a log scale", "faint"),
    text(PEERS_LEFT, TOP + 2, "Beside", "faint group"),
    text(scale(1) - 8, TOP - LINE, "← adk-gen is slower", "loss end"),
    text(scale(1) + 8, TOP - LINE, "adk-gen is faster →", "win"),
    ...decades.map((decade) => rule(10 ** -decade, bottom, scale)),
    ...lines.map((draw, index) => draw(TOP + index * LINE)),
    "</svg>",
  ].join("\n")}\n`;
}

function bar({ what, against, cost }: Comparison, y: number, scale: Scale): string {
  const [level, end] = [scale(1), scale(cost)];
  const isLoss = cost > 1;
  const box = `x="${Math.min(level, end)}" y="${y - 7}" width="${Math.max(1, Math.abs(end - level))}" height="14"`;
  return [
    text(MARGIN + 8, y, what),
    text(PEERS_LEFT, y, against.replaceAll("`", ""), "faint"),
    `<rect class="${isLoss ? "loss" : "win"}" ${box}/>`,
    isLoss ? text(end - 5, y, times(cost), "end") : text(end + 5, y, times(cost)),
  ].join("");
}

function rule(cost: number, bottom: number, scale: Scale): string {
  const path = `<path class="${cost === 1 ? "level" : "rule"}" d="M${scale(cost)} ${TOP - LINE / 2}V${bottom}"/>`;
  return path + text(scale(cost), bottom + 12, times(cost), "faint middle");
}

function times(cost: number): string {
  return ratioText(cost).replace(/ .*/, "");
}

function text(x: number, y: number, words: string, classes?: string): string {
  const escaped = words.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return `<text x="${x}" y="${y}"${classes ? ` class="${classes}"` : ""}>${escaped}</text>`;
}
