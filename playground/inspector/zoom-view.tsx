import type { Point } from "@dagrejs/dagre";
import { Scan, ZoomIn, ZoomOut } from "lucide";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { IconButton } from "../widgets/controls.js";

/** At first a drawing shrinks to fit only as far as this, at which its names can still be read. */
const READABLE = 0.85;
const [LEAST, MOST, STEP] = [0.05, 3, 1.25];

interface ZoomViewProps {
  readonly width: number;
  readonly height: number;
  /** The point of the drawing that is in view at first. */
  readonly origin: Point;
  readonly caption: string;
  /** The drawing, which fills the width that it is given. */
  readonly children: ComponentChildren;
}

/** Shows a drawing that can be zoomed, and panned by dragging, scrolling or the arrow keys. */
export function ZoomView({ width, height, origin, caption, children }: ZoomViewProps): VNode {
  const port = useRef<HTMLElement>(null);
  // Without a scale, the style sheet fits the drawing to the port, however that is resized.
  const [zoom, setZoom] = useState<{ scale: number; centre: Point }>();
  const scaleOf = (view: HTMLElement): number => (view.firstElementChild?.clientWidth ?? width) / width;

  useLayoutEffect(() => {
    const view = port.current;
    if (!view) return;
    const { x, y } = zoom?.centre ?? origin;
    const centre = (): void =>
      view.scrollTo(x * scaleOf(view) - view.clientWidth / 2, y * scaleOf(view) - view.clientHeight / 2);
    centre();
    if (view.clientWidth > 0) return;
    // A dialog or a pane that is not shown yet has no size.
    const observer = new ResizeObserver(() => {
      centre();
      if (view.clientWidth > 0) observer.disconnect();
    });
    observer.observe(view);
    return () => observer.disconnect();
  }, [zoom, origin.x, origin.y]);

  const zoomTo = (next: (scale: number, view: HTMLElement) => number): void => {
    const view = port.current;
    if (!view) return;
    const scale = scaleOf(view);
    const x = Math.min(width / 2, view.clientWidth / 2 / scale) + view.scrollLeft / scale;
    const y = Math.min(height / 2, view.clientHeight / 2 / scale) + view.scrollTop / scale;
    setZoom({ scale: Math.min(MOST, Math.max(LEAST, next(scale, view))), centre: { x, y } });
  };
  const onWheel = (event: WheelEvent): void => {
    // A pinch on a touchpad comes as a wheel with Ctrl.
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomTo((scale) => scale * STEP ** Math.max(-1, Math.min(1, -event.deltaY / 20)));
  };

  return (
    <figure class="graph">
      <section
        ref={port}
        class="port"
        aria-label="Picture of the agents"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard pans it
        tabIndex={0}
        onWheel={onWheel}
        onPointerDown={({ currentTarget, pointerId, pointerType, target }) =>
          pointerType === "mouse" && target !== currentTarget && currentTarget.setPointerCapture(pointerId)
        }
        onPointerMove={({ currentTarget, pointerId, movementX, movementY }) =>
          currentTarget.hasPointerCapture(pointerId) && currentTarget.scrollBy(-movementX, -movementY)
        }
      >
        <div style={{ width: zoom ? `${width * zoom.scale}px` : `clamp(${width * READABLE}px, 100%, ${width}px)` }}>
          {children}
        </div>
      </section>
      <figcaption>
        <span class="meta">{caption}</span>
        <IconButton icon={ZoomOut} label="Zoom out" onClick={() => zoomTo((scale) => scale / STEP)} />
        <IconButton icon={ZoomIn} label="Zoom in" onClick={() => zoomTo((scale) => scale * STEP)} />
        <IconButton
          icon={Scan}
          label="Fit the whole picture"
          onClick={() => zoomTo((_, view) => Math.min(1, view.clientWidth / width, tallest(view) / height))}
        />
      </figcaption>
    </figure>
  );
}

function tallest(view: HTMLElement): number {
  return Math.floor(Number.parseFloat(getComputedStyle(view).maxHeight));
}
