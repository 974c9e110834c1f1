import { type ReactNode, useId, useState } from 'react';
import { createPortal } from 'react-dom';
import type { ActionState } from '../api/actions.ts';
import { useMayCall } from '../api/caller.tsx';
import type { OperationKey } from '../api/operations.ts';
import { visible } from '../text/visible.ts';
import { ActionButton, type ButtonKind, Refused } from './action.tsx';
import { Form } from './form.tsx';
import { Icon } from './icon.tsx';

interface DialogProps {
  title: string;
  onClose(): void;
  children: ReactNode;
}

/** Open for as long as it is rendered. The browser keeps the focus inside, and closes it on Escape. */
export function Dialog({ title, onClose, children }: DialogProps): ReactNode {
  const id = useId();
  // Outside the form or the row that opened it, whose rules and styles are not its own.
  return createPortal(
    <dialog ref={open} aria-labelledby={id} onClose={(event) => event.currentTarget.open || onClose()}>
      <h2 id={id}>{visible(title)}</h2>
      {children}
      <button
        type="button"
        className="button plain close"
        aria-label="Close"
        onClick={(e) => e.currentTarget.closest('dialog')?.close()}
      >
        <Icon name="close" />
      </button>
    </dialog>,
    document.body,
  );
}

function open(dialog: HTMLDialogElement): () => void {
  dialog.showModal();
  // Closing gives the focus back to what had it, which removing alone would not.
  return () => dialog.close();
}

interface ActionDialogProps extends DialogProps {
  /** The button's label. */
  verb: string;
  danger?: boolean;
  disabled?: boolean;
  /** Other buttons. */
  beside?: ReactNode;
  /** None for what changes only this tab. */
  action?: ActionState;
  onSubmit(): void;
}

export function ActionDialog({
  verb,
  danger,
  disabled,
  beside,
  action,
  onSubmit,
  children,
  ...dialog
}: ActionDialogProps): ReactNode {
  return (
    <Dialog {...dialog}>
      <Form onSubmit={onSubmit} action={action}>
        {children}
        {action && <Refused action={action} />}
        <div className="row end">
          {beside}
          <ActionButton
            action={action}
            disabled={disabled}
            kind={danger ? 'danger' : 'primary'}
            expected={!danger}
          >
            {verb}
          </ActionButton>
        </div>
      </Form>
    </Dialog>
  );
}

interface OpenerProps {
  label: string;
  /** It is offered only to those who may call this. */
  needs?: OperationKey;
  kind?: ButtonKind;
  children(close: () => void): ReactNode;
}

/** A button, and the dialog that it opens. */
export function Opener({ label, needs, kind, children }: OpenerProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const mayCall = useMayCall();
  if (needs && !mayCall(needs)) return null;
  return (
    <>
      <button type="button" className={kind ? `button ${kind}` : 'button'} onClick={() => setOpen(true)}>
        {label}
      </button>
      {isOpen && children(() => setOpen(false))}
    </>
  );
}

interface ConfirmProps extends Pick<ActionDialogProps, 'title' | 'verb' | 'action' | 'children'> {
  label: string;
  kind?: ButtonKind;
  /** The question stays open if this resolves to false, as a refused `send` does. */
  onConfirm(): unknown;
}

/** A button for what cannot be undone. It asks first, and its children say what will be lost. */
export function Confirm({ label, kind, onConfirm, ...dialog }: ConfirmProps): ReactNode {
  return (
    <Opener label={label} kind={kind} needs={dialog.action?.operation}>
      {(close) => (
        <ActionDialog
          {...dialog}
          danger
          onClose={close}
          onSubmit={async () => (await onConfirm()) === false || close()}
        />
      )}
    </Opener>
  );
}
