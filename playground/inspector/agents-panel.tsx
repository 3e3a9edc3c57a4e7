import type { Point } from "@dagrejs/dagre";
import { Maximize2 } from "lucide";
import type { VNode } from "preact";
import { useId, useMemo, useState } from "preact/hooks";
import type { DevApp } from "../../cli/dev/api.js";
import { IconButton } from "../widgets/controls.js";
import { Dialog } from "../widgets/dialog.js";
import { Markdown } from "../widgets/markdown.js";
import { type Picture, pictureOf } from "./graph-layout.js";
import { ZoomView } from "./zoom-view.js";

export function AgentsPanel({ app, active }: { app: DevApp; active: readonly string[] }): VNode {
  const [enlarged, setEnlarged] = useState(false);
  const picture = useMemo(() => pictureOf(app.declaration), [app.declaration]);
  // The file's notice and title are for those who meet it in the repository.
  const grants = app.grants.replace(/^<!--.*\n+# .*\n/, "");
  return (
    <>
      <header class="heading">
        <h2>Agents and tools</h2>
        <IconButton icon={Maximize2} label="Enlarge the picture and grants" onClick={() => setEnlarged(true)} />
      </header>
      <AgentGraph picture={picture} active={active} />
      <header class="heading">
        <h2>Grants</h2>
      </header>
      <Markdown text={grants} />
      {enlarged && (
        <Dialog title={`Agents and grants of ${app.name}`} action="Close" wide onClose={() => setEnlarged(false)}>
          <AgentGraph picture={picture} active={active} />
          <Markdown text={grants} />
        </Dialog>
      )}
    </>
  );
}

function AgentGraph({ picture, active }: { picture: Picture; active: readonly string[] }): VNode {
  const { width, height, boxes, arrows } = picture;
  const head = useId();
  const links = arrows.map(({ from, kind, to }) => `${from} ${kind}${kind === "transfers" ? " to" : ""} ${to}. `);
  const caption = `Filled: active${arrows.some(({ kind }) => kind === "transfers") ? " · Dashed: transfer" : ""}`;
  return (
    <ZoomView width={width} height={height} origin={boxes[0] ?? { x: 0, y: 0 }} caption={caption}>
      <svg viewBox={`0 0 ${width} ${height}`} role="img" aria-label={`${links.join("")}Active: ${active.join(", ")}.`}>
        <marker id={head} viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">
          <path d="M0 0 8 4 0 8z" />
        </marker>
        {arrows.map(({ kind, points, label }, index) => (
          <g key={index} class={`arrow ${kind}`}>
            <path d={curveThrough(points)} marker-end={`url(#${head})`} />
            {label && <text {...points[points.length >> 1]}>{label}</text>}
          </g>
        ))}
        {boxes.map((box) => (
          <g
            key={box.name}
            class={`node ${box.isAgent ? "agent" : "tool"}${active.includes(box.name) ? " active" : ""}`}
            transform={`translate(${box.x} ${box.y})`}
          >
            <title>{box.name}</title>
            <rect x={-box.width / 2} y={-box.height / 2} width={box.width} height={box.height} />
            <text y="-3">{box.label}</text>
            <text y="12" class="caption">
              {box.caption}
            </text>
          </g>
        ))}
      </svg>
    </ZoomView>
  );
}

/** Rounds each bend, from the middle of one segment to the middle of the next. */
function curveThrough(points: readonly Point[]): string {
  const steps = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0) return `M${x} ${y}`;
    return next ? `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}` : `L${x} ${y}`;
  });
  return steps.join("");
}
