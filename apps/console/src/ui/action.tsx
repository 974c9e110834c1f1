import { type MouseEvent, type ReactNode, useEffect, useLayoutEffect, useState } from 'react';
import { Link } from 'wouter';
import { type ActionState, isInDoubt } from '../api/actions.ts';
import { dismiss, type Report, shownInPlace } from '../api/reports.ts';
import { counted } from '../text/format.ts';
import { visible } from '../text/visible.ts';
import { Icon } from './icon.tsx';
import { Notice, Reasons } from './states.tsx';

/** A click that comes sooner than this after a button has appeared was aimed at something else. */
const SEEN_MS = 500;

export type ButtonKind = 'primary' | 'danger' | 'plain';

interface ActionButtonProps {
  /** With several, any that is on its way holds the button, and the first decides whether it is offered. */
  action?: ActionState | ActionState[];
  /** Without it, the button submits its form. */
  onClick?(): unknown;
  kind?: ButtonKind;
  disabled?: boolean;
  /** The person has just asked for it, as by opening its dialog, so it works at once. */
  expected?: boolean;
  children: ReactNode;
}

/** A button that changes something. Give it a `key` that names what it acts on, if that can change under it. */
export function ActionButton({
  action = [],
  onClick,
  kind,
  disabled,
  expected,
  children,
}: ActionButtonProps): ReactNode {
  const actions = [action].flat();
  const { operation = 'local', isOffered = true } = actions[0] ?? {};
  const [seen, setSeen] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setSeen(operation), SEEN_MS);
    return () => clearTimeout(timer);
  }, [operation]);
  if (!isOffered) return null;

  const isOff = disabled || actions.some(({ isPending }) => isPending) || !(expected || seen === operation);
  function click(event: MouseEvent): void {
    if (isOff || event.detail > 1) event.preventDefault();
    else onClick?.();
  }
  // Unlike `disabled`, `aria-disabled` leaves the focus where it is.
  return (
    <button
      type={onClick ? 'button' : 'submit'}
      className={kind ? `button ${kind}` : 'button'}
      aria-disabled={isOff}
      onClick={click}
      onKeyDown={(event) => event.repeat && event.key === 'Enter' && event.preventDefault()}
    >
      {children}
    </button>
  );
}

/** Shows an action's refusal here. Without this, or once it is gone, the shell shows it. */
export function Refused({ action: { id, refusal } }: { action: ActionState }): ReactNode {
  useLayoutEffect(() => {
    shownInPlace.set([...shownInPlace.get(), id]);
    return () => shownInPlace.set(shownInPlace.get().filter((other) => other !== id));
  }, [id]);
  return refusal && <ReportNotice report={refusal} />;
}

export function ReportNotice({ report, linked }: { report: Report; linked?: boolean }): ReactNode {
  const { intent, what, error, warnings, page } = report;
  const close = (
    <button type="button" className="button plain slim" aria-label="Dismiss" onClick={() => dismiss(intent)}>
      <Icon name="close" />
    </button>
  );
  if (warnings) {
    return (
      <Notice
        tone="waiting"
        title={`Asked to ${what}. It is done, with ${counted(warnings.length, 'warning')}.`}
        action={close}
      >
        {warnings.map((warning, at) => (
          <p key={at}>{visible(warning)}</p>
        ))}
      </Notice>
    );
  }
  if (!error) return <Notice tone="busy" title={`Waiting for Synod to ${what}…`} />;
  const isUnknown = page !== undefined && isInDoubt(error);
  return (
    <Notice
      tone="bad"
      title={isUnknown ? `Asked to ${what}, with no answer.` : `Could not ${what}.`}
      action={close}
    >
      {isUnknown ? (
        <p>{visible(error.message)} It may have been done. If the page does not show it, try again.</p>
      ) : (
        <Reasons error={error} />
      )}
      {linked && page && <Link href={page.href}>{page.title}</Link>}
    </Notice>
  );
}
