import type { SessionStatus } from '@synod/contracts';
import { type ReactNode, type RefObject, useEffect, useRef } from 'react';
import { Link } from 'wouter';
import { useAction } from '../api/actions.ts';
import { useKept } from '../api/kept.ts';
import { useRead } from '../api/queries.ts';
import { words } from '../text/format.ts';
import { adviceIn } from '../text/refusal.ts';
import { visible } from '../text/visible.ts';
import { ActionButton, Refused } from '../ui/action.tsx';
import { Confirm } from '../ui/dialog.tsx';
import { Form } from '../ui/form.tsx';
import { LoadedPage } from '../ui/loaded-page.tsx';
import { Card, Facts, Page } from '../ui/page.tsx';
import { Notice } from '../ui/states.tsx';
import { Id, Text } from '../ui/text.tsx';
import { When } from '../ui/time.tsx';
import { nameOf, stateOf } from './sessions-page.tsx';
import { Transcript } from './transcript.tsx';
import './sessions.css';

export function SessionPage({ id }: { id: string }): ReactNode {
  const status = useRead('getSessionStatus', { session: id }, { live: true });
  return <LoadedPage from={status}>{(found) => <Session status={found} />}</LoadedPage>;
}

function Session({ status }: { status: SessionStatus }): ReactNode {
  const { session, state } = status;
  const close = useAction('closeSession', 'close the session');
  const reopen = useAction('openSession', 'reopen the session');
  const conversation = useFollow();
  const isInTurn = state === 'RUNNING' || state === 'ASKING' || state === 'QUESTIONING';
  const { error } = status;
  const actions =
    state === 'CLOSED' ? (
      <ActionButton action={reopen} onClick={() => reopen.send({ session })}>
        Reopen
      </ActionButton>
    ) : (
      <Confirm
        label="Close session"
        title="Close this session?"
        verb="Close it"
        action={close}
        onConfirm={() => close.send({ session })}
      >
        <p>
          Its agent is ended, with any turn that it is in. The transcript stays, and the session can be
          reopened.
        </p>
      </Confirm>
    );
  return (
    <Page
      title={nameOf(status)}
      trail={[['Sessions', '/sessions']]}
      status={stateOf(status)}
      actions={actions}
    >
      <Refused action={reopen} />
      <div className="split">
        <div ref={conversation} className="stack">
          <Transcript session={session} />
          {error && (
            <Notice tone="bad" title="The session was closed.">
              <Text>{[error.message, adviceIn(error.hint)].filter(Boolean).join(' ')}</Text>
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
                Runner: <Link href="/runners">{visible(status.runner)}</Link>,
                Team: status.team,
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
        onKeyDown={(event) =>
          event.key === 'Enter' &&
          (event.ctrlKey || event.metaKey) &&
          !isInTurn &&
          event.currentTarget.form?.requestSubmit()
        }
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

const NEAR_END_PX = 80;

/** Keeps the end of an element in view as it grows, unless the reader has scrolled up from it. */
function useFollow(): RefObject<HTMLDivElement | null> {
  const ref = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = ref.current as HTMLDivElement;
    let lastHeight = 0;
    const observer = new ResizeObserver(() => {
      const { top, height } = element.getBoundingClientRect();
      const wasAtEnd = top + lastHeight < innerHeight + NEAR_END_PX;
      if (wasAtEnd) scrollBy(0, Math.max(top + height + NEAR_END_PX / 4 - innerHeight, 0));
      lastHeight = height;
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return ref;
}
