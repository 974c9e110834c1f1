import type { SessionItem } from '@synod/contracts';
import { memo, type ReactNode, useEffect, useRef, useState } from 'react';
import { useRead } from '../api/queries.ts';
import { visible } from '../text/visible.ts';
import { TextDiff } from '../ui/diff.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { Card } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { StatusMark } from '../ui/status.tsx';
import { Fold, Text } from '../ui/text.tsx';
import { Payload } from '../ui/value.tsx';
import { ApprovalRequest, Question } from './requests.tsx';

interface Props {
  session: string;
  item: SessionItem;
}

export function awaitsAnswer(item: SessionItem): boolean {
  return (item.type === 'approval' || item.type === 'question') && item.status === 'pending';
}

export const Item = memo(function Item({ session, item }: Props): ReactNode {
  const [wantsWhole, setWantsWhole] = useState(false);
  // Nobody should decide on a part of a request.
  if (item.truncated && (wantsWhole || awaitsAnswer(item)))
    return <WholeItem session={session} item={item} />;
  return (
    <div>
      <Content session={session} item={item} />
      {item.truncated && (
        <button type="button" className="more" onClick={() => setWantsWhole(true)}>
          Show all of it
        </button>
      )}
    </div>
  );
});

function WholeItem({ session, item: short }: Props): ReactNode {
  const whole = useRead('getSessionItem', { session, id: short.id });
  // The transcript makes a new item of each change, also of one beyond the part that it holds.
  const read = useRef(short);
  useEffect(() => {
    if (read.current === short || whole.isFetching) return;
    read.current = short;
    void whole.refetch();
  }, [short, whole.isFetching]);
  return (
    <Loaded from={whole}>
      {({ item }) => (
        <div>
          <Content session={session} item={item} />
          {item.truncated && <p className="muted">It was too long to keep whole.</p>}
        </div>
      )}
    </Loaded>
  );
}

function Content({ session, item }: Props): ReactNode {
  switch (item.type) {
    case 'prompt':
      return (
        <div className="prompt">
          <Text>{item.text}</Text>
        </div>
      );
    case 'reply':
    case 'agent_message':
      return <Markdown whole>{item.text}</Markdown>;
    case 'thinking':
      return (
        <Fold className="muted" summary="Thinking">
          <Text>{item.text}</Text>
        </Fold>
      );
    case 'plan':
      return (
        <Card title="Plan">
          <div className="stack tight">
            {item.entries.map(({ content, status }, index) => (
              <div key={index} className="row top">
                <StatusMark of={status === 'pending' ? 'todo' : status} />
                <Text>{content}</Text>
              </div>
            ))}
          </div>
        </Card>
      );
    case 'tool_call':
      return <ToolCall call={item} />;
    case 'approval':
      return <ApprovalRequest session={session} item={item} />;
    case 'question':
      return <Question session={session} item={item} />;
  }
}

function ToolCall({ call }: { call: Extract<SessionItem, { type: 'tool_call' }> }): ReactNode {
  const summary = (
    <>
      <StatusMark of={call.status} />
      <code className="grow clip">{visible(call.title)}</code>
      <span className="tag">{visible(call.kind)}</span>
    </>
  );
  return (
    <Fold className="card tool-call" summary={summary}>
      <div className="padded stack">
        {call.diffs?.map(({ path, old_text, new_text }, index) => (
          <TextDiff key={index} name={path} before={old_text ?? ''} after={new_text} />
        ))}
        <Payload title="Input" of={call.input ?? null} />
        {call.output != null && <Payload title="Output" of={call.output} />}
      </div>
    </Fold>
  );
}
