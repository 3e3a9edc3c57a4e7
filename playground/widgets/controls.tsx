import { CircleAlert, type IconNode, LoaderCircle } from "lucide";
import { type ComponentChildren, h, type VNode } from "preact";
import { useState } from "preact/hooks";

export function Icon({ of, spin }: { of: IconNode; spin?: boolean }): VNode {
  return (
    <svg class={spin ? "icon spin" : "icon"} viewBox="0 0 24 24" aria-hidden="true">
      {of.map(([tag, attributes]) => h(tag, attributes))}
    </svg>
  );
}

export function IconButton({ icon, label, onClick }: { icon: IconNode; label: string; onClick: () => void }): VNode {
  return (
    <button type="button" class="quiet square" aria-label={label} title={label} onClick={onClick}>
      <Icon of={icon} />
    </button>
  );
}

export function Empty(props: { icon: IconNode; title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <span class="emblem">
        <Icon of={props.icon} />
      </span>
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

export function Loading({ children }: { children: string }): VNode {
  return (
    <p class="loading" role="status">
      <Icon of={LoaderCircle} spin /> {children}
    </p>
  );
}

export function Failure({ message, retry }: { message: string; retry?: () => void }): VNode {
  return (
    <div class="notice bad" role="alert">
      <Icon of={CircleAlert} />
      <p>{message}</p>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

interface DisclosureProps {
  readonly class: string;
  readonly summary: ComponentChildren;
  /** Holds until the user opens or closes it. */
  readonly open?: boolean;
  readonly children: ComponentChildren;
}

/** Draws its content only while it is open. */
export function Disclosure(props: DisclosureProps): VNode {
  const [chosen, choose] = useState<boolean>();
  const open = chosen ?? props.open ?? false;
  return (
    <details
      class={props.class}
      open={open}
      onToggle={({ currentTarget }) => currentTarget.open !== open && choose(currentTarget.open)}
    >
      <summary>{props.summary}</summary>
      {open && props.children}
    </details>
  );
}

/** Moves the focus among a container's `selector` elements with two arrow keys, Home and End. */
export function moveFocus(event: KeyboardEvent, selector: string, back: string, on: string): HTMLElement | undefined {
  const items = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>(selector)];
  const at = items.indexOf(event.target as HTMLElement);
  const to = { [back]: at - 1, [on]: (at + 1) % items.length, Home: 0, End: -1 }[event.key];
  if (at < 0 || to === undefined) return undefined;
  event.preventDefault();
  items.at(to)?.focus();
  return items.at(to);
}
