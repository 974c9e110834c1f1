import type { SessionStatus } from '@synod/contracts';
import { type ReactNode, useState } from 'react';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { useRead } from '../api/queries.ts';
import { count, words } from '../text/format.ts';
import { ActionButton, Refused } from '../ui/action.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { Form } from '../ui/form.tsx';
import { LoadedPage } from '../ui/loaded-page.tsx';
import { Card, Facts, Page } from '../ui/page.tsx';
import { Empty, Loaded, Notice } from '../ui/states.tsx';
import { Id } from '../ui/text.tsx';
import { When } from '../ui/time.tsx';
import { useFollow } from './follow.ts';
import { Item } from './item.tsx';
import { nameOf, stateOf } from './sessions-page.tsx';
import { useTranscript } from './transcript.ts';
import './sessions.css';

const SHOWN_ITEMS = 100;

export function SessionPage({ id }: { id: string }): ReactNode {
  const status = useRead('getSessionStatus', { session: id }, { live: true });
  return <LoadedPage from={status}>{(found) => <Session status={found} />}</LoadedPage>;
}

function Session({ status }: { status: SessionStatus }): ReactNode {
  const { session, state } = status;
  const close = useAction('closeSession', 'close the session');
  const conversation = useFollow();
  const isInTurn = state === 'RUNNING' || state === 'ASKING' || state === 'QUESTIONING';
  const error = status.error ?? status.turn?.error;
  const actions = state !== 'CLOSED' && (
    <Confirm
      label="Close session"
      title="Close this session?"
      verb="Close it"
      action={close}
      onConfirm={() => close.send({ session })}
    >
      <p>Its agent is ended, with any turn that it is in. The transcript stays.</p>
    </Confirm>
  );
  return (
    <Page
      title={nameOf(status)}
      trail={[['Sessions', '/sessions']]}
      status={stateOf(status)}
      actions={actions}
    >
      <div className="split">
        <div ref={conversation} className="stack">
          <Transcript session={session} isBusy={state === 'RUNNING'} />
          {error && (
            <Notice tone="bad" title={error.message}>
              {error.hint}
            </Notice>
          )}
          {status.close_reason !== 'requested' && <Composer session={session} isInTurn={isInTurn} />}
        </div>
        <div className="beside">
          <Card title="Details">
            <Facts
              of={{
                Agent: status.subagent,
                Project: status.project,
                Folder: status.cwd,
                Runner: status.runner,
                'Started by': status.started_by,
                Opened: <When at={status.created_at} />,
                Closed: status.close_reason?.replaceAll('_', ' '),
                ...Object.fromEntries(
                  Object.entries(status.config).map(([name, value]) => [words(name), String(value)]),
                ),
                Session: <Id label="session id">{session}</Id>,
              }}
            />
          </Card>
        </div>
      </div>
    </Page>
  );
}

function Transcript({ session, isBusy }: { session: string; isBusy: boolean }): ReactNode {
  const transcript = useTranscript(session, isBusy);
  const [shown, setShown] = useState(SHOWN_ITEMS);
  return (
    <Loaded from={transcript}>
      {({ items }) => (
        <section className="stack" aria-label="Transcript">
          {items.length === 0 && <Empty title="Nothing has been said yet." />}
          {items.length > shown && (
            <button type="button" className="more" onClick={() => setShown(shown + SHOWN_ITEMS)}>
              Show earlier ({count(items.length - shown)} left)
            </button>
          )}
          {items.slice(-shown).map((item) => (
            <Item key={item.id} session={session} item={item} />
          ))}
        </section>
      )}
    </Loaded>
  );
}

function Composer({ session, isInTurn }: { session: string; isInTurn: boolean }): ReactNode {
  const [text, setText, forget] = useKept(`message ${session}`, '');
  const cancel = useAction('cancelTurn', 'stop the turn');
  // While a request is pending, a prompt is answered with that request and is not sent, so its text must stay.
  const prompt = useAction(
    'promptSession',
    'send the message',
    ({ approval, question }) => approval || question || forget(),
  );
  return (
    <Form className="stack tight" onSubmit={() => prompt.send({ session, text, wait_ms: 0 })}>
      <Refused action={prompt} />
      <textarea
        aria-label="Message"
        placeholder="Message the agent"
        rows={2}
        required
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <div className="row end">
        {isInTurn && (
          <ActionButton action={cancel} onClick={() => cancel.send({ session })}>
            Stop the turn
          </ActionButton>
        )}
        <ActionButton action={prompt} expected disabled={isInTurn}>
          Send
        </ActionButton>
      </div>
    </Form>
  );
}
